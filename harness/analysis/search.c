#include "analysis/search.h"

#include "analysis/statistics.h"
#include "base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MOST_RACERS = 8, LAP_SAMPLES = 3, MOST_SAMPLES = 1 + 3 * LAP_SAMPLES };

#define SHARE_FOR_EXPLORING 0.55

/* Combinations are numbered in mixed radix, by how far each option is past its start. */
struct candidate {
    size_t number, samples;
    double seconds; /* the median so far, or at first a guess; INFINITY if it is unusable */
    double times[MOST_SAMPLES];
};

static struct search_choice choice_of(const struct search *search, size_t number) {
    struct search_choice choice = {{0}};
    for (size_t i = 0; i < search->count; number /= search->sizes[i++])
        choice.at[i] = (search->start.at[i] + number % search->sizes[i]) % search->sizes[i];
    return choice;
}

static void sample(const struct search *search, struct candidate *candidate) {
    struct search_choice choice = choice_of(search, candidate->number);
    double seconds = search->measure(search->user, &choice);
    candidate->times[candidate->samples++] = seconds;
    candidate->seconds =
        isnan(seconds) ? INFINITY : statistics_median(candidate->times, candidate->samples);
}

static bool may_explore(const struct search *search) {
    return search->spent(search->user) < SHARE_FOR_EXPLORING;
}

/* A value of each option in turn, so that a short budget still reaches them all. */
static void try_single_changes(const struct search *search, struct candidate *all) {
    bool any = true;
    for (size_t step = 1; any; step++) {
        any = false;
        for (size_t i = 0, stride = 1; i < search->count; stride *= search->sizes[i++]) {
            if (step < search->sizes[i] && may_explore(search)) {
                sample(search, &all[step * stride]);
                any = true;
            }
        }
    }
}

/* As if the changes' effects multiplied. A change that was unusable alone may not be with others.
 */
static double guess(const struct search *search, const struct candidate *all, size_t number) {
    double seconds = all[0].seconds;
    for (size_t i = 0, stride = 1; i < search->count; stride *= search->sizes[i++]) {
        const struct candidate *alone = &all[number / stride % search->sizes[i] * stride];
        seconds *=
            alone->samples > 0 && isfinite(alone->seconds) ? alone->seconds / all[0].seconds : 10;
    }
    return seconds;
}

static int compare_fastest_first(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    if (a->seconds != b->seconds)
        return a->seconds < b->seconds ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void try_combinations(const struct search *search, struct candidate *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (all[i].samples == 0)
            all[i].seconds = guess(search, all, i);
    qsort(all, count, sizeof *all, compare_fastest_first);
    for (size_t i = 0; i < count; i++) {
        if (all[i].samples == 0 && may_explore(search))
            sample(search, &all[i]);
        if (all[i].samples == 0)
            all[i].seconds = INFINITY;
    }
}

static void race(const struct search *search, struct candidate *all, size_t count) {
    qsort(all, count, sizeof *all, compare_fastest_first);
    for (size_t racers = count < MOST_RACERS ? count : MOST_RACERS; racers > 1;
         racers = (racers + 1) / 2) {
        for (size_t turn = 0; turn < LAP_SAMPLES && search->spent(search->user) < 1; turn++)
            for (size_t i = 0; i < racers && search->spent(search->user) < 1; i++)
                if (isfinite(all[i].seconds))
                    sample(search, &all[i]);
        qsort(all, racers, sizeof *all, compare_fastest_first);
    }
}

struct search_choice search_best(const struct search *search) {
    size_t count = 1, best = 0;
    for (size_t i = 0; i < search->count; i++) {
        assert(search->sizes[i] > 0);
        count *= search->sizes[i];
    }
    if (count == 1)
        return search->start;
    struct candidate *all = memory_zeroed(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i].number = i;
    if (may_explore(search))
        sample(search, &all[0]);
    if (all[0].samples > 0 && isfinite(all[0].seconds)) {
        try_single_changes(search, all);
        try_combinations(search, all, count);
        race(search, all, count);
        best = isfinite(all[0].seconds) ? all[0].number : 0;
    }
    free(all);
    return choice_of(search, best);
}
