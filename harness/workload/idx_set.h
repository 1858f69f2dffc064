/* The four IDX files of a dataset. */
#pragma once

#include "workload/source.h"

bool idx_set_read(struct dataset *dataset, const struct source *source, struct error *error);
