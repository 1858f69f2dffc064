/* A buffer with a codec, in device memory, and two kernels that move rows between it and the dense
 * operands that a library needs. access.cuh is for kernels that would use it directly. */
#pragma once

#include "access.cuh"
#include "common/device.cuh"

enum {
    STORAGE_BLOCK = 256,
    STORAGE_CHUNK_BLOCK = 32,
    STORAGE_SCRATCH_BYTES = 4 << 20,
    STORAGE_TILE_BYTES = 48 << 10 /* what any card gives a block unasked */
};

/* Rows of `stride`, each followed by a 1, the input of a bias. */
template <class T> struct dense_rows {
    T *values;
    uint32_t rows, stride;
};

/* A block for each row. */
template <class T>
__global__ static void storage_to_dense(storage from, storage_place at, float divisor,
                                        dense_rows<T> to) {
    const stored_row row = storage_open(from, at.order, storage_first(at) + blockIdx.x);
    for (size_t i = threadIdx.x; i <= row.shape.columns; i += STORAGE_BLOCK)
        to.values[(size_t)blockIdx.x * to.stride + i] =
            T(i < row.shape.columns ? storage_get(row, i) / divisor : 1.0F);
}

template <class T> __global__ static void storage_from_dense(storage to, dense_rows<T> from) {
    const stored_row row = storage_open_blank(to, nullptr, blockIdx.x);
    for (size_t i = threadIdx.x; i < row.shape.columns; i += STORAGE_BLOCK)
        storage_set(row, i, (float)from.values[(size_t)blockIdx.x * from.stride + i]);
    storage_close(row);
}

/* Enqueues filling `to` with rows over `divisor`. With the codec `none` it only returns false. */
template <class T>
static bool storage_read(const storage &from, storage_place at, float divisor, dense_rows<T> to,
                         cudaStream_t stream) {
    if (!from.memory)
        return false;
    if (from.layout.kind == CODEC_GLOBAL)
        storage_decode_chunk<<<from.layout.chunk_rows, STORAGE_CHUNK_BLOCK, 0, stream>>>(from, at);
    storage_to_dense<<<to.rows, STORAGE_BLOCK, storage_tile_bytes(from), stream>>>(from, at,
                                                                                   divisor, to);
    return true;
}

/* Enqueues replacing the first rows. With the codec `none` it does nothing. */
template <class T>
static void storage_write(const storage &to, dense_rows<T> from, cudaStream_t stream) {
    if (!to.memory)
        return;
    storage_from_dense<<<from.rows, STORAGE_BLOCK, storage_tile_bytes(to), stream>>>(to, from);
    if (to.layout.kind == CODEC_GLOBAL)
        storage_encode_chunk<<<from.rows, STORAGE_CHUNK_BLOCK, 0, stream>>>(to);
}

/* The driver hands out memory in large pages, so the fall in what is free is the true cost. */
static inline int storage_allocate(void *self, storage *made, size_t *measured_bytes) {
    const device *gpu = (device *)self;
    size_t before = 0, after = 0, total = 0;
    CUDA_TRY(gpu, cudaMemGetInfo(&before, &total));
    if (made->layout.bytes > before)
        return gpu->services->decline("the GPU has no room for %zu bytes of storage",
                                      made->layout.bytes);
    CUDA_TRY(gpu, cudaMalloc(&made->memory, made->layout.bytes));
    CUDA_TRY(gpu, cudaMemset(made->memory, 0, made->layout.bytes));
    TRY(device_wait(gpu));
    CUDA_TRY(gpu, cudaMemGetInfo(&after, &total));
    *measured_bytes = before > after ? before - after : 0;
    return MLPBENCH_OK;
}

static inline int storage_upload(void *self, const storage *to, const uint8_t *codes) {
    const device *gpu = (device *)self;
    CUDA_TRY(gpu, cudaMemcpy(to->memory, codes, to->layout.scratch_at, cudaMemcpyHostToDevice));
    return device_wait(gpu);
}

/* All that it needs on the device belongs to `gpu`. Each launch takes a batch, as a step's does. */
static inline int storage_time_reads(device *gpu, const storage &of, const buffer &holds,
                                     const uint32_t *order, uint32_t count, double *seconds) {
    uint32_t *rows, *counting, *numbers;
    dense_rows<float> batch = {nullptr, 0, holds.shape.columns + 1};
    TRY(device_allocate(gpu, &batch.values, (size_t)holds.batch * batch.stride));
    TRY(device_allocate(gpu, &rows, holds.rows));
    CUDA_TRY(gpu, cudaMemcpy(rows, order, count * sizeof *order, cudaMemcpyHostToDevice));
    TRY(device_allocate_pageable(gpu, &counting, count));
    for (uint32_t i = 0; i < count; i++)
        counting[i] = i;
    TRY(device_upload(gpu, &numbers, counting, count));
    TRY(device_wait(gpu));
    double start_s = storage_now_s();
    for (uint32_t first = 0; first < count; first += holds.batch) {
        batch.rows = at_most(count - first, holds.batch);
        storage_read(of, {rows, numbers + first}, 1, batch, nullptr);
        if (!holds.pixels)
            storage_write(of, batch, nullptr);
    }
    TRY(device_wait(gpu));
    *seconds = storage_now_s() - start_s;
    return MLPBENCH_OK;
}

static inline int storage_try_out(void *self, const storage *of, const buffer *holds,
                                  const uint32_t *order, uint32_t count, double *seconds) {
    device trial = {};
    trial.services = ((device *)self)->services;
    int status = storage_time_reads(&trial, *of, *holds, order, count, seconds);
    device_close(&trial);
    return status;
}

static inline void storage_release(storage *of) {
    cudaFree(of->memory);
    of->memory = nullptr;
}

/* Starts zeroed, and lasts until device_close(). */
static inline int storage_on_gpu(device *gpu, storage *made, const mlpbench_job *job,
                                 storage_use use) {
    const storage_home home = {gpu,
                               STORAGE_SCRATCH_BYTES,
                               STORAGE_TILE_BYTES,
                               storage_allocate,
                               storage_upload,
                               storage_try_out,
                               storage_release};
    int status = storage_create(made, job, use, &home);
    if (made->memory)
        TRY(device_own_memory(gpu, made->memory, made->layout.bytes));
    return status;
}
