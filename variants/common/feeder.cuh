/* Brings an epoch's rows to the device. The host gathers the next ones into one of two pinned
 * buffers while the device trains on the other, and a copy stream carries them over. */
#pragma once

#include "common/device.cuh"
#include "common/prefetch.h"

#include <string.h>

/* A buffer holds whole batches, and at least this many rows, which share a copy's fixed cost. */
enum { LEAST_BUFFER_ROWS = 1024, MOST_BUFFERS = 2 };
enum { PREFETCH_ROWS = 4 };

#define PIXEL_SCALE (1.0F / 255)

/* On the device. Pixels stay bytes there, and kernels apply PIXEL_SCALE to their sums. */
struct batch {
    const uint8_t *pixels;
    const uint32_t *labels;
    uint32_t rows;
};

struct feeder_options {
    bool pinned = true, double_buffer = true, copy_stream = true;
};

struct feeder_buffer {
    uint8_t *on_host, *on_device; /* the labels, then the pixels */
    cudaEvent_t copied, consumed;
};

struct feeder {
    const mlpbench_job *job;
    const device *gpu;
    cudaStream_t compute, copy;
    uint32_t buffer_rows;
    bool double_buffer;
    feeder_buffer buffers[MOST_BUFFERS];
};

static inline uint32_t feeder_buffers(const feeder &self) {
    return self.double_buffer ? 2 : 1;
}

static inline size_t feeder_bytes(const feeder &self, uint32_t rows) {
    return rows * (sizeof(uint32_t) + self.job->inputs);
}

static inline int feeder_create(device *gpu, feeder *made, const mlpbench_job *job,
                                cudaStream_t compute, feeder_options options) {
    uint32_t rows = (uint32_t)divide_up(LEAST_BUFFER_ROWS, job->batch) * job->batch;
    *made = {job, gpu, compute, compute, rows, options.double_buffer, {}};
    size_t bytes = feeder_bytes(*made, rows);
    for (uint32_t i = 0; i < feeder_buffers(*made); i++) {
        feeder_buffer *each = &made->buffers[i];
        TRY(options.pinned ? device_allocate_pinned(gpu, &each->on_host, bytes)
                           : device_allocate_pageable(gpu, &each->on_host, bytes));
        TRY(device_allocate(gpu, &each->on_device, bytes));
        TRY(device_create_event(gpu, &each->copied));
        TRY(device_create_event(gpu, &each->consumed));
    }
    return options.copy_stream ? device_create_stream(gpu, &made->copy) : MLPBENCH_OK;
}

/* The host's side is free once its last copy is done, and the device's once its steps are. */
static inline int feeder_fill(const feeder &self, const feeder_buffer &to, const uint32_t *order,
                              uint32_t rows) {
    const mlpbench_job *job = self.job;
    CUDA_TRY(self.gpu, cudaEventSynchronize(to.copied));
    job->services->push_range("gather");
    uint32_t *labels = (uint32_t *)to.on_host;
    uint8_t *pixels = (uint8_t *)(labels + rows);
    for (size_t row = 0; row < rows; row++) {
        if (row + PREFETCH_ROWS < rows) {
            const size_t later = order[row + PREFETCH_ROWS];
            __builtin_prefetch(&job->train_labels[later]);
            prefetch_bytes(job->train_pixels + later * job->inputs, job->inputs);
        }
        labels[row] = job->train_labels[order[row]];
        memcpy(pixels + row * job->inputs, job->train_pixels + (size_t)order[row] * job->inputs,
               job->inputs);
    }
    job->services->pop_range();
    CUDA_TRY(self.gpu, cudaStreamWaitEvent(self.copy, to.consumed, 0));
    CUDA_TRY(self.gpu, cudaMemcpyAsync(to.on_device, to.on_host, feeder_bytes(self, rows),
                                       cudaMemcpyHostToDevice, self.copy));
    CUDA_TRY(self.gpu, cudaEventRecord(to.copied, self.copy));
    return MLPBENCH_OK;
}

template <class Step>
static int feeder_drain(const feeder &self, const feeder_buffer &from, uint32_t rows, Step step) {
    const mlpbench_job *job = self.job;
    const uint32_t *labels = (const uint32_t *)from.on_device;
    const uint8_t *pixels = (const uint8_t *)(labels + rows);
    CUDA_TRY(self.gpu, cudaStreamWaitEvent(self.compute, from.copied, 0));
    for (uint32_t row = 0; row < rows; row += job->batch)
        TRY(step(batch{pixels + (size_t)row * job->inputs, labels + row,
                       at_most(rows - row, job->batch)}));
    CUDA_TRY(self.gpu, cudaEventRecord(from.consumed, self.compute));
    return MLPBENCH_OK;
}

/* Calls step(batch) for each batch of `order`. A step's work must end on the compute stream. */
template <class Step>
static int feeder_run(const feeder &self, const uint32_t *order, uint32_t count, Step step) {
    uint32_t most = self.buffer_rows, turns = (uint32_t)divide_up(count, most);
    uint32_t buffers = feeder_buffers(self);
    for (uint32_t turn = 0, filled = 0; turn < turns; turn++) {
        for (; filled < at_most(turn + buffers, turns); filled++)
            TRY(feeder_fill(self, self.buffers[filled % buffers], order + (size_t)filled * most,
                            at_most(count - filled * most, most)));
        TRY(feeder_drain(self, self.buffers[turn % buffers], at_most(count - turn * most, most),
                         step));
    }
    return MLPBENCH_OK;
}
