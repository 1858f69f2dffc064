/* A machine's baseline: a result whose cells may come from different nights. So each has its own
 * `machine`, and `pinned`: {night, started, commit, plugin}. It has only cells with a time. */
#pragma once

#include "results/result.h"

/* A new document that has no cells, and otherwise describes `result`'s night. */
json_t *baseline_create(const struct result *result);

/* Adds a cell of the night of that name to such a document. */
void baseline_pin(json_t *baseline, const struct cell *cell, const char *night);

/* A new baseline with the timed cells of `result`. If `variants`, which ends with NULL, has any, it
 * takes only their cells from there, and the others from `old`, which may be NULL. */
struct result *baseline_accept(const struct result *old, const struct result *result,
                               const char *night, const char *const *variants);
