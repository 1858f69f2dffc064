#pragma once

#include <stddef.h>

/* The fewest values whose median has a distribution-free 95% interval. */
enum { STATISTICS_LEAST_FOR_INTERVAL = 6 };

struct summary {
    size_t count;
    double median;    /* NAN with no values */
    double low, high; /* the median's 95% interval, from order statistics; NAN with too few */
    double spread;    /* the interval's longer arm over the median; NAN with too few */
};

/* Both reorder `values`, which must not be NAN. */
double statistics_median(double *values, size_t count);
struct summary statistics_summarise(double *values, size_t count);
