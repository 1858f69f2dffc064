/* Takes samples of one cell under other values of its options, and checks each as a sweep would. */
#pragma once

#include "check/check_cache.h"
#include "plan/plan.h"

/* Starts with the first two set and the rest zeroed. Release with bench_free(). */
struct bench {
    const struct plan_cell *planned;
    struct check_cache *cache; /* borrowed */
    struct cell *tried;        /* one for each set of `tuned_values` */
    size_t count;
    double timeout_s;
    bool is_broken; /* no worker could be started, and `error` says why */
    struct error error;
};

/* A new sample's train time, or NAN unless every sample with those values has been `ok`. */
double bench_measure(struct bench *bench, const struct setting *values);

/* Whether it is of no use to go on. */
bool bench_is_over(const struct bench *bench);

void bench_free(struct bench *bench);
