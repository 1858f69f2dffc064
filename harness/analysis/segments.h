/* Change points: splits a series of times into runs, each with a level of its own. */
#pragma once

#include <stddef.h>

struct segment {
    size_t start, count;
    size_t last;  /* known to be at its level: any values after it were disturbed */
    double level; /* the median of the undisturbed values */
};

/* `times` are positive, the oldest first, and `segments` has room for one each. Returns how many it
 * made. Neighbours differ by more than the noise explains, and by at least the share `least_step`.
 * A level must last three values to count, or two at either end. */
size_t segments_find(const double *times, size_t count, double least_step,
                     struct segment *segments);
