#pragma once

#include "dataset/dataset.h"
#include "workload/weights.h"

/* All that decides what a cell computes. Cells with equal workloads should get equal weights. */
struct workload {
    const struct dataset *dataset;
    struct shape shape;
    uint32_t batch;  /* at most train_samples */
    uint32_t epochs; /* the most, if there is a target */
    uint32_t train_samples;
    double rate;            /* after any scaling */
    double target_accuracy; /* 0 for none */
    uint64_t seed;
};

/* Draws the initial weights, and returns the generator from which the orders follow. */
static inline struct random workload_start(const struct workload *workload,
                                           struct weights *weights) {
    struct random random = {workload->seed};
    weights_draw(weights, &random);
    return random;
}

/* Multiply-adds in training on `rows` rows, to within a small factor. */
static inline double workload_cost(const struct workload *workload, double rows) {
    return rows * (double)weights_count(workload->shape);
}
