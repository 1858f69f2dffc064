/* What a cost model gets wrong in the same way at neighbouring points, such as the step at which
 * the weights leave a cache: a Gaussian process on the logarithm of measured over fitted time. */
#pragma once

#include "analysis/cost.h"

/* It learns from this many points at most, since the work grows with their cube. */
enum { CORRECTION_MOST_POINTS = 128 };

struct correction {
    size_t count; /* 0 if leaving out each point in turn did not show that it helps */
    double reach; /* in doublings */
    double places[CORRECTION_MOST_POINTS][COST_AXES], weights[CORRECTION_MOST_POINTS];
};

void correction_fit(struct correction *correction, const struct cost *cost,
                    const struct cost_point *points, size_t count);

/* What to multiply the cost by. Far from the points it is 1. */
double correction_factor(const struct correction *correction, const double at[COST_AXES]);
