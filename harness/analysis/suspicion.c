#include "analysis/suspicion.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

#define SHARE_OF_THRESHOLD 0.7

/* Drift between nights can hide a slowdown of a few percent, so below this threshold the bar falls
 * faster than the threshold does. At 2% it meets that for a gain, and no cell is passed over. */
#define USUAL_THRESHOLD 0.05
#define FALL 1.8

static bool is_far_faster(double time_s, double other_s, double threshold) {
    return time_s * (1 + 2 * threshold) < other_s;
}

static bool any_is_far(const double *times_s, size_t count, double from_s, double threshold) {
    for (size_t i = 0; i < count; i++)
        if (is_far_faster(fmin(times_s[i], from_s), fmax(times_s[i], from_s), threshold))
            return true;
    return false;
}

bool suspicion_is_slower(double tonight_s, double earlier_s, double threshold) {
    return tonight_s > earlier_s * (1 + SHARE_OF_THRESHOLD * threshold);
}

bool suspicion_may_hide_slowdown(const struct suspicion_times *times, double threshold) {
    double tonight_s = times->tonight_s, baseline_s = times->baseline_s;
    double bar = SHARE_OF_THRESHOLD * threshold - FALL * fmax(0, USUAL_THRESHOLD - threshold);
    return tonight_s > baseline_s * (1 + bar) || is_far_faster(tonight_s, baseline_s, threshold) ||
           any_is_far(times->samples_s, times->sample_count, baseline_s, threshold) ||
           any_is_far(times->recent_s, times->recent_count, baseline_s, threshold) ||
           any_is_far(times->recent_s, times->recent_count, tonight_s, threshold);
}

size_t suspicion_typical_night(const struct suspicion_times *times, double threshold) {
    size_t order[SUSPICION_RECENT_NIGHTS];
    gsl_sort_index(order, times->recent_s, 1, times->recent_count);
    size_t middle = order[(times->recent_count - 1) / 2];
    return is_far_faster(times->recent_s[0], times->recent_s[middle], threshold) ? 0 : middle;
}
