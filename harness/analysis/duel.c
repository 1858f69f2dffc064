#include "analysis/duel.h"

#include "analysis/change.h"
#include "analysis/shift.h"
#include "analysis/statistics.h"

#include <math.h>

#define FALSE_ALARMS_A_NIGHT 0.01
#define USUAL_TAIL 0.025

static bool is_look(size_t pairs) {
    size_t multiple = pairs / DUEL_LEAST_PAIRS;
    return pairs % DUEL_LEAST_PAIRS == 0 && (multiple & (multiple - 1)) == 0;
}

static size_t looks_for(double threshold) {
    return threshold < DUEL_FINE_THRESHOLD ? DUEL_LOOKS : DUEL_LOOKS - 1;
}

static void look(struct duel *duel, double threshold, size_t duels) {
    double differences[DUEL_MOST_PAIRS], limit = log1p(threshold);
    for (size_t i = 0; i < duel->pairs; i++)
        differences[i] = log(duel->new_s[i] / duel->old_s[i]);
    double centre = statistics_median(differences, duel->pairs);
    struct shift usual = shift_of_pairs(differences, duel->pairs, USUAL_TAIL);
    struct shift sure = shift_of_pairs(
        differences, duel->pairs, FALSE_ALARMS_A_NIGHT / (double)(looks_for(threshold) * duels));
    duel->ratio = exp(centre);
    duel->low = exp(fmin(usual.low, centre));
    duel->high = exp(fmax(usual.high, centre));
    bool is_sure = sure.low > limit / 2 || change_is_gross(duel->ratio);
    duel->verdict = centre > limit && is_sure    ? DUEL_SLOWER
                    : duel->high < 1 + threshold ? DUEL_CLEARED
                                                 : DUEL_UNDECIDED;
}

bool duel_add(struct duel *duel, double old_s, double new_s, double threshold, size_t duels) {
    duel->old_s[duel->pairs] = old_s;
    duel->new_s[duel->pairs++] = new_s;
    if (!is_look(duel->pairs))
        return true;
    look(duel, threshold, duels);
    bool may_gain = duel->ratio * (1 + threshold) < 1 && !duel_shows_gain(duel, threshold);
    return duel->pairs < (size_t)DUEL_LEAST_PAIRS << (looks_for(threshold) - 1) &&
           (duel->verdict == DUEL_UNDECIDED || duel->pairs < duel->least_pairs ||
            (duel->proves_gains && may_gain));
}

bool duel_shows_gain(const struct duel *duel, double threshold) {
    return duel->high * (1 + threshold) < 1;
}
