/* A profiled run of a cell, as the result keeps it. */
#pragma once

#include "sweep/sample.h"

/* Trains the cell once more, and writes its timeline into a folder beside `result_path`. Sets
 * *profile to the cell's new `profile`, or to NULL if the program was interrupted. A run that goes
 * wrong is a profile with an `error`: this fails only if no worker or file can be made. */
bool profile_record_take(struct sampler *sampler, const struct plan_cell *planned,
                         const struct cell *cell, const char *result_path, bool with_counters,
                         json_t **profile, struct error *error);
