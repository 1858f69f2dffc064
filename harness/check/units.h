/* Finds hidden units that a variant left out of training. */
#pragma once

#include "workload/workload.h"

/* Whether at least `enough` of the rows switch `unit` on at the weights `start`, by more than any
 * rounding could undo. A unit that never moves stays at those weights, so such a unit must move in
 * any honest run. `rows` may be NULL for 0..count-1. */
bool units_must_move(const struct workload *workload, const struct weights *start, size_t unit,
                     const uint32_t *rows, size_t count, size_t enough);

/* After a whole training: how many units had to move and did not. */
size_t units_count_stuck(const struct workload *workload, const struct weights *start,
                         const struct weights *end);
