#pragma once

#include <stddef.h>

/* The percentile is by nearest rank, so it is the longest unless there are 100 or more. */
struct latencies {
    double median_s, p99_s, mean_s;
};

/* It sorts them. All are NAN if there are none. */
struct latencies latencies_summarise(double *seconds, size_t count);
