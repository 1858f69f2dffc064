/* Train time as a sum of counts, such as steps, FLOPs and bytes, each at a price that is fitted. */
#pragma once

#include "analysis/nonnegative.h"

#include <stdbool.h>

enum cost_axis {
    COST_BATCH,
    COST_HIDDEN,
    COST_ROWS,
    COST_EPOCHS,
    COST_THREADS,
    COST_RANKS,
    COST_AXES
};

/* The keys that set them. */
extern const char *const cost_axis_names[COST_AXES];

/* All are positive and finite. */
struct cost_point {
    double at[COST_AXES];
    double seconds;
};

/* What all the points of one fit share. `cores` may be INFINITY. */
struct cost_setting {
    double inputs, classes, cores;
};

enum { COST_TERMS = 14 };
extern const char *const cost_term_names[COST_TERMS];

struct cost {
    struct cost_setting setting;
    double granule; /* hidden units are paid for in whole multiples of this */
    /* A library may change its kernels for steps whose batch x hidden / ranks is over `knee`, which
     * is otherwise 0. The points show only that it lies between the two `knee_bounds`. */
    double knee, knee_bounds[2];
    double seconds_per[COST_TERMS];
    double scales[COST_TERMS]; /* of the equations' columns; 0 for a term that is left out */
    struct normal_equations equations;
};

/* The prices with the least squared relative error. It needs a point at least. */
struct cost cost_fit(struct cost_setting setting, const struct cost_point *points, size_t count);

double cost_seconds(const struct cost *cost, const double at[COST_AXES]);

/* False if other prices fit the points as well, and would give another time there. */
bool cost_is_determined(const struct cost *cost, const double at[COST_AXES]);

/* The values that the points have on one axis. */
struct cost_range {
    size_t distinct; /* counted up to 4 */
    double least, next_least, next_most, most;
};

struct cost_range cost_range(const struct cost_point *points, size_t count, enum cost_axis axis);
