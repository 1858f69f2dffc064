/* Picks the cells of a night that deserve a duel. It decides nothing, so it can afford to pick many
 * that only drifted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { SUSPICION_RECENT_NIGHTS = 7 };

/* What a cell has measured: medians, and the baseline's own samples. */
struct suspicion_times {
    double tonight_s, baseline_s;
    double recent_s[SUSPICION_RECENT_NIGHTS]; /* the newest first */
    size_t recent_count;
    const double *samples_s;
    size_t sample_count;
};

/* Whether tonight's median is most of the way to the threshold above that of an earlier night. */
bool suspicion_is_slower(double tonight_s, double earlier_s, double threshold);

/* Whether a changed build could be slower than the baseline for all that. The threshold may be so
 * fine that drift would cover it. Or times may lie twice the threshold apart, and then the baseline
 * may be from a slow hour and tonight from a fast one. */
bool suspicion_may_hide_slowdown(const struct suspicion_times *times, double threshold);

/* Which of the recent nights stands for them all: the middle one, or the newest if that was clearly
 * faster. There must be one. */
size_t suspicion_typical_night(const struct suspicion_times *times, double threshold);
