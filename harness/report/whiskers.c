#include "report/whiskers.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static struct whiskers around(double value, size_t count, struct summary interval, double least,
                              double most) {
    if (!isnan(interval.low))
        return (struct whiskers){value, fmin(value, interval.low), fmax(value, interval.high),
                                 count, "95%"};
    return count > 1 ? (struct whiskers){value, least, most, count, "range"}
                     : (struct whiskers){value, value, value, count, "none"};
}

static struct whiskers of_values(double *values, size_t count) {
    struct summary summary = statistics_summarise(values, count);
    return around(summary.median, count, summary, count ? gsl_stats_min(values, 1, count) : NAN,
                  count ? gsl_stats_max(values, 1, count) : NAN);
}

struct whiskers whiskers_of(const struct cell *cell, const char *name) {
    size_t count;
    g_autofree double *values = cell_values(cell, name, &count);
    return of_values(values, count);
}

struct whiskers whiskers_of_ratio(const struct cell *cell, const struct cell *base,
                                  const char *name) {
    size_t count, base_count;
    g_autofree double *values = cell_values(cell, name, &count);
    g_autofree double *base_values = cell_values(base, name, &base_count);
    struct whiskers own = of_values(values, count), other = of_values(base_values, base_count);
    double ratio = own.value > 0 && other.value > 0 ? own.value / other.value : NAN;
    if (cell == base || MIN(count, base_count) < 2 || !(gsl_stats_min(values, 1, count) > 0) ||
        !(gsl_stats_min(base_values, 1, base_count) > 0))
        return (struct whiskers){ratio, ratio, ratio, count, "none"};
    return around(ratio, count, statistics_ratio(values, count, base_values, base_count),
                  own.low / other.high, own.high / other.low);
}

void whiskers_write(struct whiskers whiskers, FILE *file) {
    bool is_known = isfinite(whiskers.value + whiskers.low + whiskers.high);
    fprintf(file, "\t%g\t%g\t%g", is_known ? whiskers.value : 0, is_known ? whiskers.low : 0,
            is_known ? whiskers.high : 0);
}
