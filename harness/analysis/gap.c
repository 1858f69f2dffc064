#include "analysis/gap.h"

#include "analysis/shift.h"
#include "analysis/statistics.h"
#include "base/memory.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#define TAIL 0.025

/* Release with free(). */
static double *logarithms(const double *values, size_t count) {
    double *copy = memory_zeroed(count, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = log(values[i]);
    return copy;
}

/* For too few values to estimate the degrees of freedom: those of the smaller set are safe. */
static double least_shift_of_few(const double *values, size_t count, const double *base,
                                 size_t base_count, double tail) {
    struct average own = statistics_average(values, count);
    struct average other = statistics_average(base, base_count);
    double error =
        hypot(own.deviation / sqrt((double)count), other.deviation / sqrt((double)base_count));
    double freedom = fmin((double)count, (double)base_count) - 1;
    return own.mean - other.mean - gsl_cdf_tdist_Qinv(tail, freedom) * error;
}

enum gap gap_between(const double *values, size_t count, const double *next, size_t next_count,
                     double least, size_t comparisons) {
    if (count < 2 || next_count < 2)
        return GAP_UNTESTED;
    double *lower = logarithms(values, count), *upper = logarithms(next, next_count);
    double tail = TAIL / (double)comparisons;
    double shift = count < SHIFT_LEAST_VALUES || next_count < SHIFT_LEAST_VALUES
                       ? least_shift_of_few(upper, next_count, lower, count, tail)
                       : shift_between(upper, next_count, lower, count, tail).low;
    free(lower);
    free(upper);
    return shift > log1p(least) ? GAP_CLEAR : GAP_UNCLEAR;
}
