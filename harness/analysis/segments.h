/* Change points: splits a series of times into runs, each with a level of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct segment {
    size_t start, count;
    size_t last;     /* known to be at its level: any values after it were spikes */
    double level;    /* the median, without the spikes */
    bool is_gradual; /* the series drifted to it, so `start` is only where the drift was cut */
};

/* `times` are positive, the oldest first, and `segments` has room for one each. Returns how many it
 * made. Neighbours differ by more than the noise explains, and by at least the share `least_step`.
 * A level must last three values to count, or two at either end, and longer among many spikes. */
size_t segments_find(const double *times, size_t count, double least_step,
                     struct segment *segments);
