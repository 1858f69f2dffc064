#include "analysis/change.h"

#include "analysis/shift.h"
#include "analysis/statistics.h"
#include "analysis/stopping.h"
#include "base/memory.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TAIL 0.025

/* Sets *median. Release with free(). */
static double *logarithms(const double *values, size_t count, double *median) {
    double *copy = memory_zeroed(count, sizeof *copy);
    if (count > 0)
        memcpy(copy, values, count * sizeof *copy);
    *median = statistics_median(copy, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = log(copy[i]);
    return copy;
}

/* In proportion to the arm of an interval from `count` samples of each. */
static double arm_at(size_t count, double tail) {
    return gsl_cdf_tdist_Qinv(tail / 2, 2 * (double)count - 2) / sqrt((double)count);
}

static size_t samples_to_shrink(struct shift interval, size_t count, double tail, double room) {
    double deviation = (interval.high - interval.low) / 2 / arm_at(count, tail);
    for (size_t needed = count + 1; needed <= STOPPING_MOST_SAMPLES; needed += 1 + needed / 16)
        if (deviation * arm_at(needed, tail) < room)
            return needed;
    return 0;
}

/* So that the ratio of the medians is never outside its own interval. */
static struct shift around(struct shift interval, double centre) {
    return (struct shift){fmin(interval.low, centre), fmax(interval.high, centre)};
}

bool change_is_gross(double ratio) {
    return ratio >= CHANGE_GROSS_RATIO * (1 - 1e-9);
}

/* Whether the logarithms in `high` are so far above those in `low` as to need no interval. */
static bool is_plainly_above(const double *high, size_t high_count, const double *low,
                             size_t low_count, double ratio, double threshold) {
    size_t fewer = high_count < low_count ? high_count : low_count;
    return ratio > 1 + threshold &&
           (change_is_gross(ratio) ||
            (fewer > 1 && ratio >= (fewer == 2 ? 3 : 2) &&
             gsl_stats_min(high, 1, high_count) > gsl_stats_max(low, 1, low_count)));
}

struct change change_judge(const double *base, size_t base_count, const double *values,
                           size_t count, double threshold, size_t comparisons) {
    struct change change = {.low = NAN, .high = NAN, .samples_needed = SHIFT_LEAST_VALUES};
    double *before = logarithms(base, base_count, &change.base);
    double *after = logarithms(values, count, &change.value);
    change.ratio = change.value / change.base;
    size_t fewer = count < base_count ? count : base_count;
    if (fewer >= SHIFT_LEAST_VALUES) {
        double centre = log(change.ratio), limit = log1p(threshold);
        double tail = TAIL / (double)comparisons;
        struct shift all = around(shift_between(after, count, before, base_count, tail), centre);
        struct shift own = around(shift_between(after, count, before, base_count, TAIL), centre);
        change.low = exp(all.low);
        change.high = exp(all.high);
        change.verdict = all.low > limit                          ? CHANGE_UP
                         : all.high < -limit                      ? CHANGE_DOWN
                         : own.low >= -limit && own.high <= limit ? CHANGE_SAME
                                                                  : CHANGE_INCONCLUSIVE;
        bool is_beyond = fabs(centre) > limit;
        change.samples_needed =
            change.verdict != CHANGE_INCONCLUSIVE
                ? 0
                : samples_to_shrink(is_beyond ? all : own, fewer, is_beyond ? tail : TAIL,
                                    fabs(fabs(centre) - limit));
    }
    if (is_plainly_above(after, count, before, base_count, change.ratio, threshold))
        change.verdict = CHANGE_UP;
    if (is_plainly_above(before, base_count, after, count, 1 / change.ratio, threshold))
        change.verdict = CHANGE_DOWN;
    if (change.verdict != CHANGE_INCONCLUSIVE)
        change.samples_needed = 0;
    free(before);
    free(after);
    return change;
}
