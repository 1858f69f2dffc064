#include "analysis/statistics.h"

#include "base/memory.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

double statistics_median(double *values, size_t count) {
    return count > 0 ? gsl_stats_median(values, 1, count) : NAN;
}

/* How many values the interval can leave out at each end. It misses the median on one side when at
 * most that many values fall there, which is a binomial tail. */
static size_t trimmed_count(size_t count) {
    size_t safe = 0, unsafe = count / 2;
    while (unsafe - safe > 1) {
        size_t middle = (safe + unsafe) / 2;
        if (gsl_cdf_binomial_P((unsigned)middle, 0.5, (unsigned)count) <= 0.025)
            safe = middle;
        else
            unsafe = middle;
    }
    return safe;
}

/* Sets the interval to all but the `trimmed` values at each end. */
static void set_interval(struct summary *summary, double *values, size_t trimmed) {
    gsl_sort(values, 1, summary->count);
    summary->low = values[trimmed];
    summary->high = values[summary->count - 1 - trimmed];
    double arm = fmax(summary->high - summary->median, summary->median - summary->low);
    summary->spread = arm > 0 ? arm / fabs(summary->median) : 0;
}

struct summary statistics_summarise(double *values, size_t count) {
    struct summary summary = {count, statistics_median(values, count), NAN, NAN, NAN};
    if (count >= STATISTICS_LEAST_FOR_INTERVAL)
        set_interval(&summary, values, trimmed_count(count));
    return summary;
}

struct average statistics_average(const double *values, size_t count) {
    return (struct average){count > 0 ? gsl_stats_mean(values, 1, count) : NAN,
                            count > 1 ? gsl_stats_sd(values, 1, count) : NAN};
}

struct summary statistics_ratio(const double *a, size_t a_count, const double *b, size_t b_count) {
    size_t count = a_count * b_count;
    double *ratios = memory_zeroed(count, sizeof *ratios);
    for (size_t i = 0; i < count; i++)
        ratios[i] = a[i / b_count] / b[i % b_count];
    struct summary summary = {count, statistics_median(ratios, count), NAN, NAN, NAN};
    /* The test's critical value, from the normal approximation with a continuity correction. */
    double deviation = sqrt((double)count * (double)(a_count + b_count + 1) / 12);
    double critical = (double)count / 2 - gsl_cdf_ugaussian_Pinv(0.975) * deviation - 0.5;
    if (critical >= 0)
        set_interval(&summary, ratios, (size_t)critical);
    free(ratios);
    return summary;
}
