#pragma once

#include "base/error.h"
#include "base/json.h"

/* Refuses those of the user's sbatch options that would keep mlpbench from following its job. */
bool slurm_check_options(const json_t *options, struct error *error);
