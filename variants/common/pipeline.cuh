/* The host side of V3 and V4, which differ only in their kernels. */
#pragma once

#include "common/branch.cuh"
#include "common/feeder.cuh"
#include "common/layer.cuh"
#include "common/requests.cuh"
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
    image_rows images;
    /* The variant's: it puts on `compute` the prediction of at most feed.buffer_rows images. */
    void (*launch_prediction)(const pipeline *self, image_rows some);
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
    return images_create(gpu, &self->images, job);
}

template <class Step>
static int pipeline_train(const pipeline *self, const uint32_t *order, uint32_t count,
                          mlpbench_epoch *epoch, Step step) {
    TRY(feeder_run(self->feed, order, count, step));
    return tallies_collect(&self->gpu, self->sums, self->compute, count, epoch);
}

static inline int pipeline_enqueue_predictions(const pipeline *self, image_rows all) {
    for (uint32_t row = 0; row < all.count; row += self->feed.buffer_rows)
        self->launch_prediction(self,
                                {all.pixels + (size_t)row * self->job->inputs, all.classes + row,
                                 at_most(all.count - row, self->feed.buffer_rows)});
    CUDA_TRY(&self->gpu, cudaGetLastError());
    return MLPBENCH_OK;
}

/* It is also the last of setup, since CUDA loads a kernel at its first launch. */
static inline int pipeline_predict(const pipeline *self) {
    TRY(pipeline_enqueue_predictions(self, self->images));
    return device_wait(&self->gpu);
}

static inline int pipeline_evaluate(const pipeline *self, uint32_t *predictions) {
    TRY(pipeline_predict(self));
    CUDA_TRY(&self->gpu,
             cudaMemcpy(predictions, self->images.classes, self->images.count * sizeof *predictions,
                        cudaMemcpyDeviceToHost));
    return MLPBENCH_OK;
}

static inline int pipeline_answer(const pipeline *self, uint32_t request) {
    TRY(requests_enqueue(&self->gpu, self->job, self->images, request, self->compute,
                         [&](image_rows all) { return pipeline_enqueue_predictions(self, all); }));
    CUDA_TRY(&self->gpu, cudaStreamSynchronize(self->compute));
    return MLPBENCH_OK;
}
