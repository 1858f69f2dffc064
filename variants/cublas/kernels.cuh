/* V6's kernels: all that is not a matrix product. T is the operands' type. Each kernel touches a
 * value once or twice and keeps nothing in shared memory, so its time is that of a launch. */
#pragma once

#include "common/layer.cuh"
#include "common/softmax.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum { BLOCK = 256, BLOCK_WARPS = BLOCK / WARP };

/* What changes from step to step lives on the device, so that one graph serves every step. */
struct progress {
    uint32_t next_row; /* in the order */
    float rate;
};

/* A layer with what cuBLAS needs beside its fp32 weights, both in the same layout. */
struct product_layer : layer {
    void *operand;   /* the weights as T; the same memory when T is float */
    float *gradient; /* summed over the batch */
};

__device__ static inline size_t thread_index() {
    return (size_t)blockIdx.x * BLOCK + threadIdx.x;
}

/* Rows of `pixels` as operands: pixel / 255, then the 1 that makes the bias's gradient fall out of
 * the weights' product. Without `at`, the rows are the first ones. */
template <class T>
__global__ static void gather(layer first, const uint8_t *__restrict__ pixels,
                              const uint32_t *__restrict__ order, const progress *at, uint32_t rows,
                              T *__restrict__ inputs) {
    size_t row = thread_index() / first.stride, column = thread_index() % first.stride;
    if (row >= rows || column > first.inputs)
        return;
    size_t source = at ? order[at->next_row + row] : row;
    inputs[thread_index()] =
        T(column < first.inputs ? (float)pixels[source * first.inputs + column] / 255 : 1.0F);
}

/* hidden = ReLU(sums + b1), with the same trailing 1. Both have rows of second.stride. */
template <class T>
__global__ static void bias_relu(layer first, layer second, const float *__restrict__ sums,
                                 uint32_t rows, T *__restrict__ hidden) {
    size_t row = thread_index() / second.stride, unit = thread_index() % second.stride;
    if (row >= rows || unit > first.outputs)
        return;
    hidden[thread_index()] = T(
        unit < first.outputs
            ? fmaxf(sums[thread_index()] + first.weights[unit * first.stride + first.inputs], 0.0F)
            : 1.0F);
}

/* Adds b2 to the row of logits that this warp owns, and returns it, or NULL past the last row. */
__device__ static inline float *warp_biased_logits(const layer &second, float *logits,
                                                   uint32_t stride, uint32_t rows) {
    size_t row = thread_index() / WARP;
    if (row >= rows)
        return nullptr;
    logits += row * stride;
    for (size_t c = threadIdx.x % WARP; c < second.outputs; c += WARP)
        logits[c] += second.weights[c * second.stride + second.inputs];
    __syncwarp();
    return logits;
}

/* Bias, softmax, loss and accuracy in one kernel, a warp for each sample. The error is left
 * unscaled, between -1 and 1, so that fp16 does not lose it: the rate and the mean come in
 * apply_gradients. */
template <class T>
__global__ static void softmax_error(layer second, float *logits, uint32_t stride,
                                     const uint32_t *__restrict__ labels,
                                     const uint32_t *__restrict__ order, const progress *at,
                                     uint32_t rows, T *__restrict__ error, tally *sums) {
    size_t row = thread_index() / WARP;
    if (const float *own = warp_biased_logits(second, logits, stride, rows))
        warp_softmax_error(own, second.outputs, labels[order[at->next_row + row]],
                           error + row * stride, &sums[row]);
}

__global__ static void predict(layer second, float *logits, uint32_t stride, uint32_t rows,
                               uint32_t *__restrict__ predictions) {
    if (const float *own = warp_biased_logits(second, logits, stride, rows)) {
        uint32_t best = warp_best_class(own, second.outputs).index;
        if (threadIdx.x % WARP == 0)
            predictions[thread_index() / WARP] = best;
    }
}

template <class T>
__global__ static void relu_backward(layer second, const float *__restrict__ sums,
                                     const T *__restrict__ hidden, uint32_t rows,
                                     T *__restrict__ error) {
    size_t i = thread_index();
    if (i / second.stride < rows && i % second.stride < second.inputs)
        error[i] = T((float)hidden[i] > 0 ? sums[i] : 0.0F);
}

/* One SGD step on both layers, which also refreshes their operands and moves on in the order. With
 * no rows it only does the refreshing. */
template <class T>
__global__ static void apply_gradients(product_layer first, product_layer second, progress *at,
                                       uint32_t rows) {
    bool in_first = thread_index() < layer_size(first);
    size_t i = thread_index() - (in_first ? 0 : layer_size(first));
    product_layer to = in_first ? first : second;
    if (i >= layer_size(to) || i % to.stride > to.inputs)
        return;
    float weight = to.weights[i];
    if (rows > 0)
        weight -= at->rate / (float)rows * to.gradient[i];
    to.weights[i] = weight;
    if (sizeof(T) < sizeof(float))
        ((T *)to.operand)[i] = T(weight);
    if (thread_index() == 0)
        at->next_row += rows;
}
