#include "sequential.h"

#include <stdlib.h>

int variant_probe(const struct mlpbench_services *services) {
    (void)services;
    return MLPBENCH_OK;
}

int variant_create(const struct mlpbench_job *job, void **context) {
    struct sequential *self = *context = calloc(1, sizeof *self);
    if (!self)
        return job->services->fail("out of memory");
    self->job = job;
    self->loops = job->precision == MLPBENCH_FP64 ? &loops_fp64 : &loops_fp32;
    self->values = calloc(1, self->loops->bytes(job));
    job->services->report_fact("device", "cpu");
    return self->values ? MLPBENCH_OK : job->services->fail("out of memory");
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    struct sequential *self = context;
    self->loops->set_weights(self, weights);
    return MLPBENCH_OK;
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    struct sequential *self = context;
    uint32_t batch = self->job->batch;
    epoch->loss = epoch->accuracy = 0;
    for (uint32_t first = 0; first < count; first += batch)
        self->loops->train_batch(self, order + first, count - first < batch ? count - first : batch,
                                 rate, epoch);
    epoch->loss /= count;
    epoch->accuracy /= count;
    return MLPBENCH_OK;
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    struct sequential *self = context;
    self->loops->get_weights(self, weights);
    return MLPBENCH_OK;
}

int variant_evaluate(void *context, uint32_t *predictions) {
    struct sequential *self = context;
    const struct mlpbench_job *job = self->job;
    for (size_t row = 0; row < job->test_count; row++)
        predictions[row] = self->loops->predict(self, job->test_pixels + row * job->inputs);
    return MLPBENCH_OK;
}

void variant_destroy(void *context) {
    struct sequential *self = context;
    free(self->values);
    free(self);
}
