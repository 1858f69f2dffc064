/* One layer's fp32 weights on the device, and their way to and from the harness's fp64. */
#pragma once

#include "common/device.cuh"

/* Row o has output o's weights, then its bias at column `inputs`, then zeros up to `stride`. The
 * bias is thus the weight of an input that is always 1. */
struct layer {
    float *weights; /* [outputs][stride] */
    uint32_t inputs, outputs, stride;
};

/* Rows that start on a 128-byte line suit warps, and tensor cores too. */
static inline uint32_t layer_stride(uint32_t inputs) {
    return (uint32_t)divide_up(inputs + 1, 32) * 32;
}

__host__ __device__ static inline size_t layer_size(const layer &of) {
    return (size_t)of.outputs * of.stride;
}

static inline int layer_create(device *gpu, layer *made, uint32_t inputs, uint32_t outputs) {
    *made = {nullptr, inputs, outputs, layer_stride(inputs)};
    return device_allocate(gpu, &made->weights, layer_size(*made));
}

static inline int layer_set(const device *gpu, const layer &to, const double *matrix,
                            const double *bias) {
    float *staged = (float *)calloc(layer_size(to), sizeof(float));
    if (!staged)
        return gpu->services->fail("out of host memory");
    for (size_t o = 0; o < to.outputs; o++) {
        for (size_t i = 0; i < to.inputs; i++)
            staged[o * to.stride + i] = (float)matrix[o * to.inputs + i];
        staged[o * to.stride + to.inputs] = (float)bias[o];
    }
    cudaError_t copied =
        cudaMemcpy(to.weights, staged, layer_size(to) * sizeof(float), cudaMemcpyHostToDevice);
    free(staged);
    TRY(device_check(gpu, copied, "copying the weights in"));
    return device_wait(gpu);
}

static inline int layer_get(const device *gpu, const layer &from, double *matrix, double *bias) {
    float *staged = (float *)calloc(layer_size(from), sizeof(float));
    if (!staged)
        return gpu->services->fail("out of host memory");
    cudaError_t copied =
        cudaMemcpy(staged, from.weights, layer_size(from) * sizeof(float), cudaMemcpyDeviceToHost);
    for (size_t o = 0; o < from.outputs; o++) {
        for (size_t i = 0; i < from.inputs; i++)
            matrix[o * from.inputs + i] = staged[o * from.stride + i];
        bias[o] = staged[o * from.stride + from.inputs];
    }
    free(staged);
    return device_check(gpu, copied, "copying the weights out");
}

static inline int layers_set(const device *gpu, const layer &first, const layer &second,
                             const mlpbench_weights *weights) {
    TRY(layer_set(gpu, first, weights->w1, weights->b1));
    return layer_set(gpu, second, weights->w2, weights->b2);
}

static inline int layers_get(const device *gpu, const layer &first, const layer &second,
                             mlpbench_weights *weights) {
    TRY(layer_get(gpu, first, weights->w1, weights->b1));
    return layer_get(gpu, second, weights->w2, weights->b2);
}
