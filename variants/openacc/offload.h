/* Makes sure that OpenACC regions run on a GPU. Left alone, libgomp runs them on the CPU, without a
 * word, when it finds none. */
#pragma once

#include "common/hooks.h"

/* Starts the device and records its name. Declines unless a trial region really ran there. */
int offload_open(const struct mlpbench_services *services);
