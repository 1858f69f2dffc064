#include "analysis/shift.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

/* A mean, the square of its standard error, and the degrees of freedom of that. */
struct estimate {
    double mean, variance, freedom;
};

static struct estimate estimate_of(const double *sorted, size_t count, size_t trimmed) {
    size_t kept = count - 2 * trimmed;
    double least = sorted[trimmed], most = sorted[count - 1 - trimmed], sum = 0, squares = 0;
    for (size_t i = trimmed; i < count - trimmed; i++)
        sum += sorted[i];
    double winsorized = (sum + (double)trimmed * (least + most)) / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(most, fmax(least, sorted[i])) - winsorized, 2);
    return (struct estimate){sum / (double)kept, squares / (double)(kept * (kept - 1)),
                             (double)(kept - 1)};
}

static struct estimate difference(struct estimate a, struct estimate b) {
    double variance = a.variance + b.variance, share = variance > 0 ? a.variance / variance : 0.5;
    return (struct estimate){a.mean - b.mean, variance,
                             1 / (pow(share, 2) / a.freedom + pow(1 - share, 2) / b.freedom)};
}

static struct shift narrower(struct estimate a, struct estimate b, double tail) {
    double a_arm = gsl_cdf_tdist_Qinv(tail / 2, a.freedom) * sqrt(a.variance);
    double b_arm = gsl_cdf_tdist_Qinv(tail / 2, b.freedom) * sqrt(b.variance);
    return a_arm <= b_arm ? (struct shift){a.mean - a_arm, a.mean + a_arm}
                          : (struct shift){b.mean - b_arm, b.mean + b_arm};
}

struct shift shift_between(double *values, size_t count, double *base, size_t base_count,
                           double tail) {
    gsl_sort(values, 1, count);
    gsl_sort(base, 1, base_count);
    return narrower(difference(estimate_of(values, count, 0), estimate_of(base, base_count, 0)),
                    difference(estimate_of(values, count, count / 5),
                               estimate_of(base, base_count, base_count / 5)),
                    tail);
}

struct shift shift_of_pairs(double *differences, size_t count, double tail) {
    gsl_sort(differences, 1, count);
    return narrower(estimate_of(differences, count, 0), estimate_of(differences, count, count / 5),
                    tail);
}
