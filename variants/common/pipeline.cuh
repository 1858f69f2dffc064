/* The host side of V3 and V4, which differ only in their kernels. */
#pragma once

#include "common/branch.cuh"
#include "common/feeder.cuh"
#include "common/layer.cuh"
#include "common/softmax.cuh"

/* Each has a row for each sample, with no padding. */
struct activations {
    float *hidden, *hidden_error, *output_error;
};

struct pipeline_options : feeder_options {
    bool update_stream = true;
};

struct pipeline {
    const mlpbench_job *job;
    device gpu;
    layer first, second;
    cudaStream_t compute;
    branch output_update; /* the output layer's update overlaps the hidden layer's */
    feeder feed;
    activations work; /* `hidden` has room for feed.buffer_rows, which evaluation takes at once */
    tallies sums;
    uint8_t *test_pixels;
    uint32_t *predictions;
};

static inline int pipeline_create(pipeline *self, const mlpbench_job *job,
                                  pipeline_options options) {
    device *gpu = &self->gpu;
    self->job = job;
    TRY(device_open(gpu, job->services));
    TRY(layer_create(gpu, &self->first, job->inputs, job->hidden));
    TRY(layer_create(gpu, &self->second, job->hidden, job->classes));
    TRY(device_create_stream(gpu, &self->compute));
    TRY(branch_create(gpu, &self->output_update, self->compute, options.update_stream));
    TRY(feeder_create(gpu, &self->feed, job, self->compute, options));
    TRY(device_allocate(gpu, &self->work.hidden, (size_t)self->feed.buffer_rows * job->hidden));
    TRY(device_allocate(gpu, &self->work.hidden_error, (size_t)job->batch * job->hidden));
    TRY(device_allocate(gpu, &self->work.output_error, (size_t)job->batch * job->classes));
    TRY(tallies_create(gpu, &self->sums, job->batch));
    TRY(device_upload(gpu, &self->test_pixels, job->test_pixels,
                      (size_t)job->test_count * job->inputs));
    return device_allocate(gpu, &self->predictions, job->test_count);
}

template <class Step>
static int pipeline_train(const pipeline *self, const uint32_t *order, uint32_t count,
                          mlpbench_epoch *epoch, Step step) {
    TRY(feeder_run(self->feed, order, count, step));
    return tallies_collect(&self->gpu, self->sums, self->compute, count, epoch);
}

/* Calls launch(pixels, rows, predictions) for each part of the test set, and waits. */
template <class Launch> static int pipeline_predict(const pipeline *self, Launch launch) {
    const mlpbench_job *job = self->job;
    for (uint32_t row = 0; row < job->test_count; row += self->feed.buffer_rows)
        launch(self->test_pixels + (size_t)row * job->inputs,
               at_most(job->test_count - row, self->feed.buffer_rows), self->predictions + row);
    return device_wait(&self->gpu);
}

static inline int pipeline_fetch_predictions(const pipeline *self, uint32_t *predictions) {
    CUDA_TRY(&self->gpu,
             cudaMemcpy(predictions, self->predictions, self->job->test_count * sizeof *predictions,
                        cudaMemcpyDeviceToHost));
    return MLPBENCH_OK;
}
