/* V2: V1 moved to the GPU loop by loop, and naive in the report's ways. Each operation is a kernel,
 * with a fixed block size. Each sample's buffers are allocated, copied and freed, so the host waits
 * for the device once a sample. Only the weights and their gradients stay there. */
#include "common/softmax.h"
#include "kernels.cuh"

struct trainer {
    const mlpbench_job *job;
    device gpu;
    layer first, second;
    float *first_gradient, *second_gradient;
    float *input, *output; /* on the host */
};

/* One sample's, on the device. */
struct buffers {
    float *input, *hidden, *output, *hidden_error, *output_error;
};

static size_t blocks(size_t threads) {
    return divide_up(threads, BLOCK);
}

static int forward(const trainer *self, const buffers &own, const uint8_t *pixels) {
    const mlpbench_job *job = self->job;
    for (uint32_t i = 0; i < job->inputs; i++)
        self->input[i] = (float)pixels[i] / 255;
    CUDA_TRY(&self->gpu, cudaMemcpy(own.input, self->input, job->inputs * sizeof(float),
                                    cudaMemcpyHostToDevice));
    product<<<blocks(job->hidden), BLOCK>>>(self->first, own.input, own.hidden);
    relu<<<blocks(job->hidden), BLOCK>>>(own.hidden, job->hidden);
    product<<<blocks(job->classes), BLOCK>>>(self->second, own.hidden, own.output);
    softmax<<<1, BLOCK>>>(own.output, job->classes);
    return MLPBENCH_OK;
}

static void backward(const trainer *self, const buffers &own, uint32_t label) {
    const mlpbench_job *job = self->job;
    output_error<<<blocks(job->classes), BLOCK>>>(own.output, job->classes, label,
                                                  own.output_error);
    hidden_error<<<blocks(job->hidden), BLOCK>>>(self->second, own.hidden, own.output_error,
                                                 own.hidden_error);
    gradient<<<blocks(layer_size(self->second)), BLOCK>>>(self->second, own.hidden,
                                                          own.output_error, self->second_gradient);
    gradient<<<blocks(layer_size(self->first)), BLOCK>>>(self->first, own.input, own.hidden_error,
                                                         self->first_gradient);
}

/* Leaves the logarithms of the probabilities in self->output. With a label, it also adds the
 * sample to the gradients. */
static int run_sample(const trainer *self, const uint8_t *pixels, const uint32_t *label) {
    const mlpbench_job *job = self->job;
    buffers own = {};
    auto run = [&]() -> int {
        TRY(forward(self, own, pixels));
        if (label)
            backward(self, own, *label);
        CUDA_TRY(&self->gpu, cudaMemcpy(self->output, own.output, job->classes * sizeof(float),
                                        cudaMemcpyDeviceToHost));
        return MLPBENCH_OK;
    };
    return device_with_buffers(
        &self->gpu, {&own.input, &own.hidden, &own.output, &own.hidden_error, &own.output_error},
        {job->inputs, job->hidden, job->classes, job->hidden, job->classes}, run);
}

static int train_batch(const trainer *self, const uint32_t *rows, uint32_t count, double rate,
                       mlpbench_epoch *sums) {
    const mlpbench_job *job = self->job;
    for (uint32_t k = 0; k < count; k++) {
        uint32_t label = job->train_labels[rows[k]];
        TRY(run_sample(self, job->train_pixels + (size_t)rows[k] * job->inputs, &label));
        sums->loss -= self->output[label];
        sums->accuracy += softmax_prediction(self->output, job->classes) == label;
    }
    float step = (float)(-rate / count);
    update<<<blocks(layer_size(self->first)), BLOCK>>>(self->first, self->first_gradient, step);
    update<<<blocks(layer_size(self->second)), BLOCK>>>(self->second, self->second_gradient, step);
    return MLPBENCH_OK;
}

int variant_probe(const mlpbench_services *services) {
    return device_probe(services);
}

int variant_create(const mlpbench_job *job, void **context) {
    trainer *self;
    TRY(device_new_context(job, context, &self));
    self->job = job;
    device *gpu = &self->gpu;
    TRY(device_open(gpu, job->services));
    TRY(layer_create(gpu, &self->first, job->inputs, job->hidden));
    TRY(layer_create(gpu, &self->second, job->hidden, job->classes));
    TRY(device_allocate(gpu, &self->first_gradient, layer_size(self->first)));
    TRY(device_allocate(gpu, &self->second_gradient, layer_size(self->second)));
    TRY(device_allocate_pageable(gpu, &self->input, job->inputs));
    TRY(device_allocate_pageable(gpu, &self->output, job->classes));
    return device_wait(gpu);
}

int variant_set_weights(void *context, const mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return layers_set(&self->gpu, self->first, self->second, weights);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        mlpbench_epoch *epoch) {
    const trainer *self = (trainer *)context;
    uint32_t batch = self->job->batch;
    epoch->loss = epoch->accuracy = 0;
    for (uint32_t first = 0; first < count; first += batch)
        TRY(train_batch(self, order + first, at_most(count - first, batch), rate, epoch));
    epoch->loss /= count;
    epoch->accuracy /= count;
    return device_wait(&self->gpu);
}

int variant_get_weights(void *context, mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return layers_get(&self->gpu, self->first, self->second, weights);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const trainer *self = (trainer *)context;
    const mlpbench_job *job = self->job;
    for (size_t row = 0; row < job->test_count; row++) {
        TRY(run_sample(self, job->test_pixels + row * job->inputs, nullptr));
        predictions[row] = softmax_prediction(self->output, job->classes);
    }
    return MLPBENCH_OK;
}

void variant_destroy(void *context) {
    device_close(&((trainer *)context)->gpu);
    free(context);
}
