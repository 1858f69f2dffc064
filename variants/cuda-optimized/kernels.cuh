/* V3's kernels. A step is hidden_forward, then output_backward, then update_layer for each layer.
 * At batch 64 each runs for a few microseconds, bound by the latency of its loads from L2. */
#pragma once

#include "common/layer.cuh"
#include "common/softmax.cuh"

enum { FORWARD_TILE = 4, FORWARD_WARPS = 4, OUTPUT_WARPS = 16, UPDATE_TILE = 4, UPDATE_WARPS = 8 };

/* Pixels stay bytes on the device, and the 1/255 is applied to the sums. */
#define PIXEL_SCALE (1.0F / 255)

/* hidden = ReLU(W1 x + b1), with product, bias and ReLU fused.
 *
 * A warp owns 4 samples by 4 units, so each value loaded serves four products. Its lanes share out
 * the inputs, keep the 16 sums in registers and meet in warp reductions. Warps wait for nobody. A
 * tile that overhangs the edge repeats the last row, and does not store it. */
__global__ static void hidden_forward(layer first, const uint8_t *__restrict__ pixels,
                                      uint32_t rows, float *__restrict__ hidden) {
    size_t tile = (size_t)blockIdx.x * FORWARD_WARPS + threadIdx.x / WARP;
    size_t unit_tiles = divide_up(first.outputs, FORWARD_TILE);
    uint32_t row = (uint32_t)(tile / unit_tiles) * FORWARD_TILE;
    uint32_t unit = (uint32_t)(tile % unit_tiles) * FORWARD_TILE, lane = threadIdx.x % WARP;
    if (row >= rows)
        return;
    const uint8_t *images[FORWARD_TILE];
    const float *weights[FORWARD_TILE];
#pragma unroll
    for (uint32_t k = 0; k < FORWARD_TILE; k++) {
        images[k] = pixels + (size_t)min(row + k, rows - 1) * first.inputs;
        weights[k] = first.weights + (size_t)min(unit + k, first.outputs - 1) * first.stride;
    }
    float sums[FORWARD_TILE * FORWARD_TILE] = {};
#pragma unroll 5
    for (uint32_t i = lane; i < first.inputs; i += WARP)
#pragma unroll
        for (uint32_t r = 0; r < FORWARD_TILE; r++)
#pragma unroll
            for (uint32_t u = 0; u < FORWARD_TILE; u++)
                sums[r * FORWARD_TILE + u] += (float)images[r][i] * weights[u][i];

    float own = 0; /* lane k stores sum k */
#pragma unroll
    for (uint32_t k = 0; k < FORWARD_TILE * FORWARD_TILE; k++) {
        float sum = warp_sum(sums[k]);
        own = lane == k ? sum : own;
    }
    row += lane / FORWARD_TILE;
    unit += lane % FORWARD_TILE;
    if (lane < FORWARD_TILE * FORWARD_TILE && row < rows && unit < first.outputs) {
        float bias = first.weights[(size_t)unit * first.stride + first.inputs];
        hidden[(size_t)row * first.outputs + unit] = fmaxf(own * PIXEL_SCALE + bias, 0.0F);
    }
}

/* As long as the launch says: the logits, and for training their errors too. */
extern __shared__ float block_memory[];

/* One sample's logits into shared memory, a warp for each class in turn. Ends with a barrier. */
__device__ static void block_logits(const layer &second, const float *hidden, float *logits) {
    uint32_t lane = threadIdx.x % WARP;
    for (uint32_t c = threadIdx.x / WARP; c < second.outputs; c += blockDim.x / WARP) {
        const float *weights = second.weights + (size_t)c * second.stride;
        float sum = 0;
        for (uint32_t h = lane; h < second.inputs; h += WARP)
            sum += weights[h] * hidden[h];
        sum = warp_sum(sum);
        if (lane == 0)
            logits[c] = sum + weights[second.inputs];
    }
    __syncthreads();
}

/* All that lies between the two large products, fused: logits, softmax, loss and both layers'
 * errors.
 *
 * A block owns one sample, and shared memory holds its logits and then their errors. The block
 * waits for its first warp's softmax, and then a thread takes each hidden unit. */
__global__ static void output_backward(layer second, const float *__restrict__ hidden,
                                       const uint32_t *__restrict__ labels,
                                       float *__restrict__ output_error,
                                       float *__restrict__ hidden_error, tally *sums) {
    float *logits = block_memory;
    float *errors = logits + second.outputs;
    size_t row = blockIdx.x;
    hidden += row * second.inputs;
    block_logits(second, hidden, logits);
    if (threadIdx.x < WARP)
        warp_softmax_error(logits, second.outputs, labels[row], errors, &sums[row]);
    __syncthreads();
    for (uint32_t c = threadIdx.x; c < second.outputs; c += blockDim.x)
        output_error[row * second.outputs + c] = errors[c];
    for (uint32_t h = threadIdx.x; h < second.inputs; h += blockDim.x) {
        float error = 0;
        for (uint32_t c = 0; c < second.outputs; c++)
            error += second.weights[(size_t)c * second.stride + h] * errors[c];
        hidden_error[row * second.inputs + h] = hidden[h] > 0 ? error : 0;
    }
}

/* A block owns one test image, as in output_backward. */
__global__ static void output_predict(layer second, const float *__restrict__ hidden,
                                      uint32_t *__restrict__ predictions) {
    float *logits = block_memory;
    block_logits(second, hidden + (size_t)blockIdx.x * second.inputs, logits);
    if (threadIdx.x < WARP) {
        uint32_t best = warp_best_class(logits, second.outputs).index;
        if (threadIdx.x == 0)
            predictions[blockIdx.x] = best;
    }
}

/* weights += step * errors' inputs, with the gradient never stored.
 *
 * A block owns 32 columns (one for each lane; the last of a row is the bias) of 4 outputs. Its
 * warps share out the batch, sum in registers, and then meet in shared memory, always in the same
 * order. */
template <class T>
__global__ static void update_layer(layer to, const T *__restrict__ inputs, float input_scale,
                                    const float *__restrict__ errors, uint32_t rows, float step) {
    __shared__ float partial[UPDATE_WARPS][UPDATE_TILE][WARP];
    uint32_t lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    uint32_t column = blockIdx.x * WARP + lane, output = blockIdx.y * UPDATE_TILE;
    float sums[UPDATE_TILE] = {};
#pragma unroll 8
    for (size_t row = warp; row < rows; row += UPDATE_WARPS) {
        float input = column < to.inputs ? (float)inputs[row * to.inputs + column] : 1.0F;
#pragma unroll
        for (uint32_t k = 0; k < UPDATE_TILE; k++)
            sums[k] += input * errors[row * to.outputs + min(output + k, to.outputs - 1)];
    }
#pragma unroll
    for (uint32_t k = 0; k < UPDATE_TILE; k++)
        partial[warp][k][lane] = sums[k];
    __syncthreads();
    if (warp >= UPDATE_TILE || output + warp >= to.outputs || column > to.inputs)
        return;
    float sum = 0;
    for (uint32_t other = 0; other < UPDATE_WARPS; other++)
        sum += partial[other][warp][lane];
    to.weights[(size_t)(output + warp) * to.stride + column] +=
        step * (column < to.inputs ? sum * input_scale : sum);
}
