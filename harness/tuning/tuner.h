/* Tunes one cell: its tiling, then its ordering, then both again against the defaults. */
#pragma once

#include "check/check_cache.h"
#include "plan/plan.h"

/* Fails unless the cell has options that are left to tune, and not too many. */
bool tuner_check(const struct plan_cell *planned, struct error *error);

/* A new object, as docs/guides/tuning.md describes it: a tuning if its `status` is `ok`, and
 * otherwise with a `reason`. NULL if the program was interrupted, or with `error` set if it cannot
 * go on. */
json_t *tuner_run(const struct plan_cell *planned, struct check_cache *cache, struct error *error);
