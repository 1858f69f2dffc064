/* Judges an old and a new build from pairs of samples that were taken in turn. Whatever the machine
 * does that night falls on both of a pair, and cancels in their ratio. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* It is judged after the least number of pairs, and each time that they have doubled. Only a
 * threshold under DUEL_FINE_THRESHOLD has the last look. */
enum {
    DUEL_LEAST_PAIRS = 6,
    DUEL_LOOKS = 6,
    DUEL_MOST_PAIRS = DUEL_LEAST_PAIRS << (DUEL_LOOKS - 1)
};
#define DUEL_FINE_THRESHOLD 0.04

enum duel_verdict { DUEL_UNDECIDED, DUEL_CLEARED, DUEL_SLOWER };

struct duel {
    /* The caller may set these, to go on after the verdict is known. */
    size_t least_pairs;
    bool proves_gains; /* for as long as the new build seems faster, and is not surely so */

    size_t pairs;
    double old_s[DUEL_MOST_PAIRS], new_s[DUEL_MOST_PAIRS];
    /* As of the last look: the median of the pairs' ratios, new over old, and its 95% interval. */
    enum duel_verdict verdict;
    double ratio, low, high;
};

/* Adds a pair of positive times to a duel that started zeroed. True if another is needed.
 *
 * SLOWER needs the ratio over the threshold, and surely over half of it: so surely that all the
 * night's `duels`, at all their looks, would be wrong about that once in 100 nights at most.
 * A ratio of CHANGE_GROSS_RATIO needs no more. CLEARED needs the 95% interval under the threshold.
 */
bool duel_add(struct duel *duel, double old_s, double new_s, double threshold, size_t duels);

/* Whether the new build is surely faster, by more than the threshold. */
bool duel_shows_gain(const struct duel *duel, double threshold);
