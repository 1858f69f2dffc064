/* Intervals for how far one set of values lies above another. Give them logarithms of times.
 *
 * Rank tests cannot reach the confidence that hundreds of cells need with six samples each, so
 * these are t intervals. Each is made twice, from the mean and from the 20% trimmed mean (after
 * Welch, and Yuen), with half the error rate, and the narrower is kept. So one wild sample neither
 * raises an alarm nor hides a change. */
#pragma once

#include <stddef.h>

enum { SHIFT_LEAST_VALUES = 4 };

struct shift {
    double low, high;
};

/* `tail` is the chance that the truth lies beyond one given end. Both sort their values, of which
 * each set must have SHIFT_LEAST_VALUES. */
struct shift shift_between(double *values, size_t count, double *base, size_t base_count,
                           double tail);
struct shift shift_of_pairs(double *differences, size_t count, double tail);
