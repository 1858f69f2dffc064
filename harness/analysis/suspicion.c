#include "analysis/suspicion.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

#define SHARE_OF_THRESHOLD 0.7

/* Drift between nights can hide a slowdown of a few percent, so below this threshold the bar falls
 * faster than the threshold does. At 2% it meets that for a gain, and no cell is passed over. */
#define USUAL_THRESHOLD 0.05
#define FALL 1.8

bool suspicion_is_slower(double tonight_s, double earlier_s, double threshold) {
    return tonight_s > earlier_s * (1 + SHARE_OF_THRESHOLD * threshold);
}

bool suspicion_may_hide_slowdown(double tonight_s, double earlier_s, double threshold) {
    double bar = SHARE_OF_THRESHOLD * threshold - FALL * fmax(0, USUAL_THRESHOLD - threshold);
    return tonight_s > earlier_s * (1 + bar) ||
           suspicion_is_far_faster(tonight_s, earlier_s, threshold);
}

bool suspicion_is_far_faster(double tonight_s, double earlier_s, double threshold) {
    return tonight_s * (1 + 2 * threshold) < earlier_s;
}

size_t suspicion_typical_night(const double *recent_s, size_t count, double threshold) {
    size_t order[SUSPICION_RECENT_NIGHTS];
    gsl_sort_index(order, recent_s, 1, count);
    size_t middle = order[(count - 1) / 2];
    return suspicion_is_far_faster(recent_s[0], recent_s[middle], threshold) ? 0 : middle;
}
