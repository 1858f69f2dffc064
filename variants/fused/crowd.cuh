/* The crowd path: many models at once, each on as few multiprocessors as hold its W1. */
#pragma once

#include "problem.cuh"

/* The network, the order, the rate and the tallies are each the first of an array. */
struct crowd_work : epoch_work {
    const float *rates;
    uint4 *kept_errors;
};

struct crowd_path {
    void (*train)(crowd_work);
    uint32_t blocks, models_at_once; /* blocks for each model, and the most models in a launch */
    uint4 *kept_errors;
    uint32_t *orders;
    float *rates;
    tally *tallies; /* on the host */
    cudaStream_t copying;
    cudaEvent_t copied;
};

/* It leaves the path without a kernel if the job cannot take it on this card. */
int crowd_create(crowd_path *path, const queue &on, const mlpbench_job *job);
/* `work` has the data and the first network, and `models` the rest. */
int crowd_train_epoch(const crowd_path &path, const queue &on, const epoch_work &work,
                      mlpbench_models *models);
