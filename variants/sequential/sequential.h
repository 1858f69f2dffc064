#pragma once

#include "common/hooks.h"

struct sequential {
    const struct mlpbench_job *job;
    const struct loops *loops;
    void *values; /* everything that the loops keep, in their own type */
};

/* loops.h in one precision. */
struct loops {
    size_t (*bytes)(const struct mlpbench_job *job);
    void (*set_weights)(const struct sequential *self, const struct mlpbench_weights *weights);
    void (*get_weights)(const struct sequential *self, struct mlpbench_weights *weights);
    void (*train_batch)(const struct sequential *self, const uint32_t *rows, size_t count,
                        double rate, struct mlpbench_epoch *sums);
    uint32_t (*predict)(const struct sequential *self, const uint8_t *pixels);
};

extern const struct loops loops_fp64, loops_fp32;
