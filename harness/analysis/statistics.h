#pragma once

#include <stddef.h>

/* The fewest values whose median has a distribution-free 95% interval. */
enum { STATISTICS_LEAST_FOR_INTERVAL = 6 };

/* More ranks pay if they can make training this much faster. */
#define STATISTICS_LEAST_GAIN_FROM_RANKS 1.1

struct summary {
    size_t count;
    double median;    /* NAN with no values */
    double low, high; /* the median's 95% interval, from order statistics; NAN with too few */
    double spread;    /* the interval's longer arm over the median; NAN with too few */
};

/* Both reorder `values`, which must not be NAN. */
double statistics_median(double *values, size_t count);
struct summary statistics_summarise(double *values, size_t count);

struct average {
    double mean;      /* NAN with no values */
    double deviation; /* the sample's standard deviation; NAN with fewer than two */
};

struct average statistics_average(const double *values, size_t count);

/* How many times as large `a` is as `b`: the median of all their ratios, after Hodges and Lehmann,
 * with the 95% interval of the Mann-Whitney test. That takes 4 values of each, or so. `count` is
 * the number of ratios. All values must be positive. */
struct summary statistics_ratio(const double *a, size_t a_count, const double *b, size_t b_count);
