#include "analysis/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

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

struct summary statistics_summarise(double *values, size_t count) {
    struct summary summary = {count, statistics_median(values, count), NAN, NAN, NAN};
    if (count < STATISTICS_LEAST_FOR_INTERVAL)
        return summary;
    gsl_sort(values, 1, count);
    size_t trimmed = trimmed_count(count);
    summary.low = values[trimmed];
    summary.high = values[count - 1 - trimmed];
    double arm = fmax(summary.high - summary.median, summary.median - summary.low);
    summary.spread = arm > 0 ? arm / fabs(summary.median) : 0;
    return summary;
}
