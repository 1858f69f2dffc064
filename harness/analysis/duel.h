/* Judges an old and a new build from pairs of samples that were taken in turn. Whatever the machine
 * does that night falls on both of a pair, and cancels in their ratio. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* It is judged after the least number of pairs, and each time that they have doubled. */
enum {
    DUEL_LEAST_PAIRS = 6,
    DUEL_LOOKS = 5,
    DUEL_MOST_PAIRS = DUEL_LEAST_PAIRS << (DUEL_LOOKS - 1)
};

enum duel_verdict { DUEL_UNDECIDED, DUEL_CLEARED, DUEL_SLOWER };

struct duel {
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
 * CLEARED needs the 95% interval under the threshold. */
bool duel_add(struct duel *duel, double old_s, double new_s, double threshold, size_t duels);
