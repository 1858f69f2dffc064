/* Made-up nights of one cell, with the kinds of noise that real machines have. */
#pragma once

#include "analysis/segments.h"
#include "base/random.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { SERIES_NIGHTS = 120 };

struct noise {
    const char *name;
    double deviation, correlation;
    double wave, period; /* how far it goes either way; a period of 0 is drawn, from 5 to 240 */
    double gap, share;   /* how much slower a second mode is, and on how many of the nights */
    double gap_spread;   /* up to this much more, drawn anew each time */
};

static const struct noise series_noises[] = {
    {"independent", .deviation = 0.02},
    {"correlation 0.5", .deviation = 0.02, .correlation = 0.5},
    {"correlation 0.8", .deviation = 0.02, .correlation = 0.8},
    {"waves of 2%", .deviation = 0.02, .wave = 0.02},
    {"waves of 2%, with 0.3% noise", .deviation = 0.003, .wave = 0.02},
    {"a mode 6% slower on 30% of nights", .deviation = 0.02, .gap = 0.06, .share = 0.3},
    {"the same, with 0.3% noise", .deviation = 0.003, .gap = 0.06, .share = 0.3},
    {"a mode 25% slower on half the nights", .deviation = 0.02, .gap = 0.25, .share = 0.5},
    {"busy on a fifth of the nights", .deviation = 0.02, .gap = 0.3, .share = 0.2, .gap_spread = 1},
    {"up to twice as slow on a third of them", .deviation = 0.02, .share = 0.33, .gap_spread = 1},
};

static inline double series_normal(struct random *random) {
    return gsl_cdf_ugaussian_Pinv(fmax(random_unit(random), 0x1p-54));
}

static inline void series_draw(struct random *random, const struct noise *noise, double *times,
                               size_t count) {
    double period = noise->period > 0 ? noise->period : 5 * pow(48, random_unit(random));
    double phase = random_unit(random);
    double carried = series_normal(random), kept = noise->correlation;
    for (size_t i = 0; i < count; i++) {
        carried = kept * carried + sqrt(1 - kept * kept) * series_normal(random);
        times[i] = exp(noise->deviation * carried) *
                   (1 + noise->wave * sin(2 * M_PI * ((double)i / period + phase)));
        if (random_unit(random) < noise->share)
            times[i] *= 1 + noise->gap + noise->gap_spread * random_unit(random);
    }
}

/* In how many of `cells` steady cells a change is found. */
static inline unsigned series_false_changes(struct random *random, const struct noise *noise,
                                            unsigned cells) {
    unsigned changed = 0;
    for (unsigned cell = 0; cell < cells; cell++) {
        double times[SERIES_NIGHTS];
        struct segment segments[SERIES_NIGHTS];
        series_draw(random, noise, times, SERIES_NIGHTS);
        changed += segments_find(times, SERIES_NIGHTS, 0.02, segments) > 1;
    }
    return changed;
}

/* In how many a step by `ratio`, 10 nights or more from either end, is found within 3 nights. */
static inline unsigned series_steps_found(struct random *random, const struct noise *noise,
                                          double ratio, unsigned cells) {
    unsigned found = 0;
    for (unsigned cell = 0; cell < cells; cell++) {
        double times[SERIES_NIGHTS];
        struct segment segments[SERIES_NIGHTS];
        size_t step = 10 + random_below(random, SERIES_NIGHTS - 19);
        series_draw(random, noise, times, SERIES_NIGHTS);
        for (size_t i = step; i < SERIES_NIGHTS; i++)
            times[i] *= ratio;
        bool is_found = false;
        for (size_t k = segments_find(times, SERIES_NIGHTS, 0.02, segments); k-- > 1;)
            is_found |= !segments[k].is_gradual && segments[k - 1].last < step + 3 &&
                        segments[k].start + 3 >= step &&
                        (segments[k].level > segments[k - 1].level) == (ratio > 1);
        found += is_found;
    }
    return found;
}
