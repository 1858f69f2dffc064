/* V2's kernels: one for each of V1's loops, with a thread for each value that it writes. They work
 * on one sample, so none has enough to do to fill the device. Only softmax uses shared memory. */
#pragma once

#include "common/layer.cuh"

enum { BLOCK = 256 };

__device__ static inline size_t thread_index() {
    return (size_t)blockIdx.x * BLOCK + threadIdx.x;
}

/* A thread sums a whole row by itself, so the length of that chain bounds its speed. */
__global__ static void product(layer of, const float *input, float *output) {
    size_t o = thread_index();
    if (o >= of.outputs)
        return;
    const float *weights = of.weights + o * of.stride;
    float sum = weights[of.inputs];
    for (uint32_t i = 0; i < of.inputs; i++)
        sum += weights[i] * input[i];
    output[o] = sum;
}

__global__ static void relu(float *values, uint32_t count) {
    if (thread_index() < count)
        values[thread_index()] = fmaxf(values[thread_index()], 0.0F);
}

/* A tree in shared memory, with a barrier at each level. Every thread gets the result. */
template <class Join> __device__ static float block_reduce(float value, Join join) {
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = value;
    for (uint32_t distance = BLOCK / 2; distance > 0; distance /= 2) {
        __syncthreads();
        if (threadIdx.x < distance)
            partial[threadIdx.x] = join(partial[threadIdx.x], partial[threadIdx.x + distance]);
    }
    __syncthreads();
    value = partial[0];
    __syncthreads();
    return value;
}

/* One block turns logits into the logarithms of their probabilities, which cannot underflow. */
__global__ static void softmax(float *values, uint32_t classes) {
    float largest = -INFINITY, sum = 0;
    for (uint32_t c = threadIdx.x; c < classes; c += BLOCK)
        largest = fmaxf(largest, values[c]);
    largest = block_reduce(largest, [](float a, float b) { return fmaxf(a, b); });
    for (uint32_t c = threadIdx.x; c < classes; c += BLOCK)
        sum += expf(values[c] - largest);
    sum = block_reduce(sum, [](float a, float b) { return a + b; });
    for (uint32_t c = threadIdx.x; c < classes; c += BLOCK)
        values[c] = values[c] - largest - logf(sum);
}

__global__ static void output_error(const float *log_probabilities, uint32_t classes,
                                    uint32_t label, float *error) {
    size_t c = thread_index();
    if (c < classes)
        error[c] = expf(log_probabilities[c]) - (c == label ? 1.0F : 0.0F);
}

__global__ static void hidden_error(layer second, const float *hidden, const float *above,
                                    float *error) {
    size_t h = thread_index();
    if (h >= second.inputs)
        return;
    float sum = 0;
    for (size_t c = 0; c < second.outputs; c++)
        sum += second.weights[c * second.stride + h] * above[c];
    error[h] = hidden[h] > 0 ? sum : 0;
}

/* Adds a sample to `sums`, which has the layout of the weights. No two threads of a launch meet at
 * an address, so the atomics change no bit of the result. */
__global__ static void gradient(layer of, const float *input, const float *error, float *sums) {
    size_t o = thread_index() / of.stride, i = thread_index() % of.stride;
    if (o < of.outputs && i <= of.inputs)
        atomicAdd(&sums[thread_index()], i < of.inputs ? error[o] * input[i] : error[o]);
}

/* Also clears the sums for the next batch. */
__global__ static void update(layer to, float *sums, float step) {
    if (thread_index() >= layer_size(to))
        return;
    to.weights[thread_index()] += step * sums[thread_index()];
    sums[thread_index()] = 0;
}
