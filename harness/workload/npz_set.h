/* A dataset as one NumPy archive of four arrays, as Keras has it. */
#pragma once

#include "workload/source.h"

bool npz_set_read(struct dataset *dataset, const struct source *source, struct error *error);
