/* What comes of the models of an attempt that trained them together. */
#pragma once

#include "check/after_clock.h"
#include "sweep/attempt.h"

/* Tells the cache of the runs that judging the picked models will need. */
void model_verdicts_expect(const struct attempt *attempt, struct check_cache *cache);

/* Checks in full those that were picked beside the best, which `best` describes, and marks any
 * whose reference diverges. Returns the first fault, interned, or NULL. */
const char *model_verdicts_find_fault(const struct attempt *attempt, struct check_cache *cache,
                                      struct suspect best);

/* A new array, for the cell's `models`. */
json_t *model_verdicts_describe(const struct attempt *attempt);
