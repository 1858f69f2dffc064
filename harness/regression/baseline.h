/* A machine's baseline: a result whose cells may come from different nights. So each has its own
 * `machine`, and `pinned`: {night, started, commit, plugin}. It has only cells with a time. */
#pragma once

#include "base/json.h"

/* A new baseline that has no cells, and otherwise describes `result`'s night. */
json_t *baseline_create(const json_t *result);

/* Adds a cell of `result`, the night of that name. */
void baseline_pin(json_t *baseline, const json_t *result, const json_t *cell, const char *night);

/* A new baseline with the timed cells of `result`. If `variants`, an array of names, has any, it
 * takes only their cells from there, and the others from `old`, which may be NULL. */
json_t *baseline_accept(const json_t *old, const json_t *result, const char *night,
                        const json_t *variants);

/* A cell's `pinned`, borrowed. */
json_t *baseline_origin(const json_t *cell);
