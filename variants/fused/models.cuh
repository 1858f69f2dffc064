/* The master weights of one model or of many, and their way to and from the harness's fp64. */
#pragma once

#include "problem.cuh"

struct model_store {
    network first; /* see network_at() */
    double *staged;
    uint32_t staged_models;
};

int models_create(model_store *made, const queue &on, const mlpbench_job *job, uint32_t count);
/* `weights` is [count][w1, b1, w2 and b2]. Setting also clears the padding, where a run that
 * diverged leaves NaNs. */
int models_set(const model_store &store, const queue &on, const double *weights, uint32_t count);
int models_get(const model_store &store, const queue &on, double *weights, uint32_t count);
