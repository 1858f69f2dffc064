/* V3: mini-batches, with the host feeding the device.
 *
 * The host gathers the next rows into one of two pinned buffers while the device trains on the
 * other, and a copy stream carries them over. The output layer's update has a stream of its own and
 * overlaps the hidden layer's; the next step waits for both, so no step sees stale weights. At
 * small batches the host's launches, four kernels and four event calls a step, bound the speed. */
#include "kernels.cuh"

#include <string.h>

/* A buffer holds whole batches, and at least this many rows, so that a copy's fixed cost is shared.
 */
enum { LEAST_BUFFER_ROWS = 1024, BUFFERS = 2 };

struct buffer {
    uint8_t *pinned, *on_device; /* the labels, then the pixels */
    cudaEvent_t copied, consumed;
};

struct trainer {
    const mlpbench_job *job;
    device gpu;
    layer first, second;
    uint32_t buffer_rows;
    buffer buffers[BUFFERS];
    cudaStream_t compute, copy, update;
    cudaEvent_t errors_ready, output_updated;
    float *hidden, *hidden_error, *output_error;
    tallies sums;
    uint8_t *test_pixels;
    uint32_t *predictions;
};

static size_t buffer_bytes(const trainer *self, uint32_t rows) {
    return rows * (sizeof(uint32_t) + self->job->inputs);
}

static void launch_hidden_forward(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    size_t tiles = divide_up(rows, FORWARD_TILE) * divide_up(self->job->hidden, FORWARD_TILE);
    hidden_forward<<<divide_up(tiles, FORWARD_WARPS), FORWARD_WARPS * WARP, 0, self->compute>>>(
        self->first, pixels, rows, self->hidden);
}

static uint32_t output_threads(const trainer *self) {
    return at_most(self->job->classes, OUTPUT_WARPS) * WARP;
}

template <class T>
static void launch_update(const layer &to, const T *inputs, float input_scale, const float *errors,
                          uint32_t rows, float step, cudaStream_t stream) {
    dim3 blocks(to.stride / WARP, divide_up(to.outputs, UPDATE_TILE));
    update_layer<<<blocks, UPDATE_WARPS * WARP, 0, stream>>>(to, inputs, input_scale, errors, rows,
                                                             step);
}

static int train_step(const trainer *self, const uint8_t *pixels, const uint32_t *labels,
                      uint32_t rows, double rate) {
    float step = (float)(-rate / rows);
    launch_hidden_forward(self, pixels, rows);
    output_backward<<<rows, output_threads(self), 2 * sizeof(float) * self->job->classes,
                      self->compute>>>(self->second, self->hidden, labels, self->output_error,
                                       self->hidden_error, self->sums.on_device);
    CUDA_TRY(&self->gpu, cudaEventRecord(self->errors_ready, self->compute));
    launch_update(self->first, pixels, PIXEL_SCALE, self->hidden_error, rows, step, self->compute);

    CUDA_TRY(&self->gpu, cudaStreamWaitEvent(self->update, self->errors_ready, 0));
    launch_update(self->second, self->hidden, 1.0F, self->output_error, rows, step, self->update);
    CUDA_TRY(&self->gpu, cudaEventRecord(self->output_updated, self->update));
    CUDA_TRY(&self->gpu, cudaStreamWaitEvent(self->compute, self->output_updated, 0));
    return MLPBENCH_OK;
}

/* The pinned side is free once its last copy is done, and the device side once its steps are. */
static int fill_buffer(const trainer *self, const buffer *to, const uint32_t *order,
                       uint32_t rows) {
    const mlpbench_job *job = self->job;
    CUDA_TRY(&self->gpu, cudaEventSynchronize(to->copied));
    job->services->push_range("gather");
    uint32_t *labels = (uint32_t *)to->pinned;
    uint8_t *pixels = (uint8_t *)(labels + rows);
    for (size_t row = 0; row < rows; row++) {
        labels[row] = job->train_labels[order[row]];
        memcpy(pixels + row * job->inputs, job->train_pixels + (size_t)order[row] * job->inputs,
               job->inputs);
    }
    job->services->pop_range();
    CUDA_TRY(&self->gpu, cudaStreamWaitEvent(self->copy, to->consumed, 0));
    CUDA_TRY(&self->gpu, cudaMemcpyAsync(to->on_device, to->pinned, buffer_bytes(self, rows),
                                         cudaMemcpyHostToDevice, self->copy));
    CUDA_TRY(&self->gpu, cudaEventRecord(to->copied, self->copy));
    return MLPBENCH_OK;
}

static int train_on_buffer(const trainer *self, const buffer *from, uint32_t rows, double rate) {
    const mlpbench_job *job = self->job;
    const uint32_t *labels = (const uint32_t *)from->on_device;
    const uint8_t *pixels = (const uint8_t *)(labels + rows);
    CUDA_TRY(&self->gpu, cudaStreamWaitEvent(self->compute, from->copied, 0));
    for (uint32_t row = 0; row < rows; row += job->batch)
        TRY(train_step(self, pixels + (size_t)row * job->inputs, labels + row,
                       at_most(rows - row, job->batch), rate));
    CUDA_TRY(&self->gpu, cudaEventRecord(from->consumed, self->compute));
    return MLPBENCH_OK;
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        mlpbench_epoch *epoch) {
    const trainer *self = (trainer *)context;
    uint32_t most = self->buffer_rows;
    TRY(fill_buffer(self, &self->buffers[0], order, at_most(count, most)));
    for (uint32_t row = 0, turn = 0; row < count; row += most, turn++) {
        uint32_t next = row + most;
        if (next < count)
            TRY(fill_buffer(self, &self->buffers[(turn + 1) % BUFFERS], order + next,
                            at_most(count - next, most)));
        TRY(train_on_buffer(self, &self->buffers[turn % BUFFERS], at_most(count - row, most),
                            rate));
    }
    return tallies_collect(&self->gpu, self->sums, self->compute, count, epoch);
}

static int predict(const trainer *self) {
    const mlpbench_job *job = self->job;
    for (uint32_t row = 0; row < job->test_count; row += self->buffer_rows) {
        uint32_t rows = at_most(job->test_count - row, self->buffer_rows);
        launch_hidden_forward(self, self->test_pixels + (size_t)row * job->inputs, rows);
        output_predict<<<rows, output_threads(self), sizeof(float) * job->classes, self->compute>>>(
            self->second, self->hidden, self->predictions + row);
    }
    return device_wait(&self->gpu);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const trainer *self = (trainer *)context;
    TRY(predict(self));
    CUDA_TRY(&self->gpu,
             cudaMemcpy(predictions, self->predictions, self->job->test_count * sizeof *predictions,
                        cudaMemcpyDeviceToHost));
    return MLPBENCH_OK;
}

int variant_probe(const mlpbench_services *services) {
    return device_probe(services);
}

static int create_pipeline(trainer *self) {
    device *gpu = &self->gpu;
    for (buffer &each : self->buffers) {
        TRY(device_allocate_pinned(gpu, &each.pinned, buffer_bytes(self, self->buffer_rows)));
        TRY(device_allocate(gpu, &each.on_device, buffer_bytes(self, self->buffer_rows)));
        TRY(device_create_event(gpu, &each.copied));
        TRY(device_create_event(gpu, &each.consumed));
    }
    TRY(device_create_stream(gpu, &self->compute));
    TRY(device_create_stream(gpu, &self->copy));
    TRY(device_create_stream(gpu, &self->update));
    TRY(device_create_event(gpu, &self->errors_ready));
    return device_create_event(gpu, &self->output_updated);
}

int variant_create(const mlpbench_job *job, void **context) {
    trainer *self = (trainer *)calloc(1, sizeof *self);
    if (!self)
        return job->services->fail("out of host memory");
    *context = self;
    self->job = job;
    self->buffer_rows = (uint32_t)divide_up(LEAST_BUFFER_ROWS, job->batch) * job->batch;
    device *gpu = &self->gpu;
    TRY(device_open(gpu, job->services));
    TRY(layer_create(gpu, &self->first, job->inputs, job->hidden));
    TRY(layer_create(gpu, &self->second, job->hidden, job->classes));
    TRY(create_pipeline(self));
    TRY(device_allocate(gpu, &self->hidden, (size_t)self->buffer_rows * job->hidden));
    TRY(device_allocate(gpu, &self->hidden_error, (size_t)job->batch * job->hidden));
    TRY(device_allocate(gpu, &self->output_error, (size_t)job->batch * job->classes));
    TRY(tallies_create(gpu, &self->sums, job->batch));
    TRY(device_upload(gpu, &self->test_pixels, job->test_pixels,
                      (size_t)job->test_count * job->inputs));
    TRY(device_allocate(gpu, &self->predictions, job->test_count));
    TRY(device_wait(gpu));
    return predict(self); /* CUDA loads a kernel at its first launch, and that is part of setup */
}

int variant_set_weights(void *context, const mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    TRY(layer_set(&self->gpu, self->first, weights->w1, weights->b1));
    return layer_set(&self->gpu, self->second, weights->w2, weights->b2);
}

int variant_get_weights(void *context, mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    TRY(layer_get(&self->gpu, self->first, weights->w1, weights->b1));
    return layer_get(&self->gpu, self->second, weights->w2, weights->b2);
}

void variant_destroy(void *context) {
    device_close(&((trainer *)context)->gpu);
    free(context);
}
