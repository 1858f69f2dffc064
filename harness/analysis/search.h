/* Finds the fastest combination of some options' values, from noisy times, within a budget. */
#pragma once

#include <stddef.h>

enum { SEARCH_MOST_OPTIONS = 16, SEARCH_MOST_COMBINATIONS = 1 << 16 };

/* For each option, the place of a value among its choices. */
struct search_choice {
    size_t at[SEARCH_MOST_OPTIONS];
};

struct search {
    size_t count, sizes[SEARCH_MOST_OPTIONS]; /* whose product is within the limit */
    struct search_choice start;
    /* One more time of that combination, or NAN if it must not be used. */
    double (*measure)(void *user, const struct search_choice *choice);
    /* The share of the budget that is gone. */
    double (*spent)(void *user);
    void *user;
};

/* Changes one option at a time; then tries combinations, those first whose changes did best alone;
 * then races the best few, dropping the slower half after each lap. The winner has had luck on its
 * side, so measure it again before trusting it. */
struct search_choice search_best(const struct search *search);
