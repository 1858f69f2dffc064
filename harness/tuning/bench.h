/* Takes samples of one cell under other values of its options, and checks each as a sweep would. */
#pragma once

#include "sweep/memo.h"
#include "sweep/verdict.h"

/* Starts with `planned` set and the rest zeroed. Release with bench_free(). */
struct bench {
    const struct plan_cell *planned;
    struct memo memo;
    struct verdict verdict;
    json_t *cells; /* for each set of values that was tried, a cell with those as `values` */
    double timeout_s;
    bool is_broken; /* no worker could be started, and `error` says why */
    struct error error;
};

/* A new sample's train_s, or NAN unless every sample with those values has been `ok`. */
double bench_measure(struct bench *bench, json_t *values);

/* Borrowed; NULL if they were never tried. */
json_t *bench_cell(const struct bench *bench, const json_t *values);

/* Whether it is of no use to go on. */
bool bench_is_over(const struct bench *bench);

void bench_free(struct bench *bench);
