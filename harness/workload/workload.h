#pragma once

#include "dataset/dataset.h"
#include "workload/weights.h"

struct workload_model {
    uint64_t seed;
    double learning_rate, rate; /* before and after any scaling */
};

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
    /* Those that are trained together, if any. The rate and the seed above are the first one's. */
    const struct workload_model *models;
    size_t model_count;
    /* If not 0, nothing is trained, and requests of so many images are answered. */
    uint32_t request_rows;
    bool requests_on_device;
};

/* One model alone. A run that tests a cell changes the rate or the seed, and so every model's. */
static inline struct workload workload_of_model(const struct workload *workload, size_t index) {
    struct workload alone = *workload;
    alone.rate = workload->models[index].rate * (workload->rate / workload->models->rate);
    alone.seed = workload->models[index].seed ^ workload->seed ^ workload->models->seed;
    alone.models = NULL;
    alone.model_count = 0;
    return alone;
}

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
