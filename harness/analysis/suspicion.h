/* Picks the cells of a night that deserve a duel. It decides nothing, so it can afford to pick many
 * that only drifted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { SUSPICION_RECENT_NIGHTS = 7 };

/* Whether tonight's median is most of the way to the threshold above that of an earlier night. */
bool suspicion_is_slower(double tonight_s, double earlier_s, double threshold);

/* Whether a changed build could be slower for all that: the machine may have got faster, or the
 * threshold is so fine that drift would cover it. */
bool suspicion_may_hide_slowdown(double tonight_s, double earlier_s, double threshold);

/* Whether it is below by twice the threshold. */
bool suspicion_is_far_faster(double tonight_s, double earlier_s, double threshold);

/* Which of 1 to SUSPICION_RECENT_NIGHTS medians, the newest first, stands for them all: the middle
 * one, or the newest if that was clearly faster. */
size_t suspicion_typical_night(const double *recent_s, size_t count, double threshold);
