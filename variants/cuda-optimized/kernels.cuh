/* V3's kernels. A step is hidden_forward, then output_backward, then update_layer for each layer.
 * At batch 64 each runs for a few microseconds, bound by the latency of its loads from L2. */
#pragma once

#include "common/pipeline.cuh"

enum { TILE = 4, MOST_THREADS = 512, MOST_WARPS = MOST_THREADS / WARP };

/* A kernel's launch bounds let the compiler spend registers on loads in flight. The updates have
 * many more blocks than the forward kernels, and so keep room for twice as many at once. */
#define FORWARD_KERNEL __global__ static void __launch_bounds__(MOST_THREADS, 1)
#define UPDATE_KERNEL __global__ static void __launch_bounds__(MOST_THREADS, 2)

/* The `How` of the kernels below: the two things inside them that an option can change. */
struct usual {
    __device__ static float sum(float value) {
        return warp_sum(value);
    }
    __device__ static float activate(float value) {
        return fmaxf(value, 0.0F);
    }
};

/* Calls add(i) for i = first, first + step, and so on below `end`. With its turns counted
 * beforehand, the unrolled loop has no test between them, and several loads are in flight. */
template <int UNROLL, class Add>
__device__ static void strided(uint32_t first, uint32_t step, uint32_t end, Add add) {
    uint32_t turns = (end + step - 1 - first) / step;
#pragma unroll UNROLL
    for (uint32_t turn = 0; turn < turns; turn++)
        add(first + (size_t)turn * step);
}

/* The lanes of a warp, or the warps of a block, share out 0 to count - 1. */
template <class Add> __device__ static void lanes_share(uint32_t count, Add add) {
    strided<4>(threadIdx.x % WARP, WARP, count, add);
}

template <class Add> __device__ static void warps_share(uint32_t count, Add add) {
    strided<8>(threadIdx.x / WARP, blockDim.x / WARP, count, add);
}

/* A warp's samples by its hidden units, in registers. One that overhangs the edge repeats the last
 * row, and does not store it. */
template <uint32_t ROWS = TILE, uint32_t UNITS = TILE> struct tile {
    static_assert(ROWS * UNITS <= WARP, "a lane stores one sum");
    uint32_t row, unit;
    const uint8_t *images[ROWS];
    const float *weights[UNITS];
    float sums[ROWS * UNITS];
};

template <uint32_t ROWS = TILE, uint32_t UNITS = TILE>
__device__ static tile<ROWS, UNITS> tile_of_warp(const layer &first, const uint8_t *pixels,
                                                 uint32_t rows) {
    size_t index = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / WARP;
    size_t unit_tiles = divide_up(first.outputs, UNITS);
    tile<ROWS, UNITS> own = {};
    own.row = (uint32_t)(index / unit_tiles) * ROWS;
    own.unit = (uint32_t)(index % unit_tiles) * UNITS;
#pragma unroll
    for (uint32_t r = 0; r < ROWS; r++)
        own.images[r] = pixels + (size_t)min(own.row + r, rows - 1) * first.inputs;
#pragma unroll
    for (uint32_t u = 0; u < UNITS; u++)
        own.weights[u] =
            first.weights + (size_t)min(own.unit + u, first.outputs - 1) * first.stride;
    return own;
}

template <uint32_t ROWS, uint32_t UNITS>
__device__ static void tile_add_input(tile<ROWS, UNITS> &own, size_t i) {
#pragma unroll
    for (uint32_t r = 0; r < ROWS; r++)
#pragma unroll
        for (uint32_t u = 0; u < UNITS; u++)
            own.sums[r * UNITS + u] += (float)own.images[r][i] * own.weights[u][i];
}

template <class How>
__device__ static void store_hidden(const layer &first, size_t row, size_t unit, float sum,
                                    float *hidden) {
    float bias = first.weights[unit * first.stride + first.inputs];
    hidden[row * first.outputs + unit] = How::activate(sum * PIXEL_SCALE + bias);
}

/* The lanes meet in warp reductions, and lane k stores sum k. */
template <class How, uint32_t ROWS, uint32_t UNITS>
__device__ static void tile_store(const tile<ROWS, UNITS> &own, const layer &first, uint32_t rows,
                                  float *hidden) {
    uint32_t lane = threadIdx.x % WARP, row = own.row + lane / UNITS,
             unit = own.unit + lane % UNITS;
    float kept = 0;
#pragma unroll
    for (uint32_t k = 0; k < ROWS * UNITS; k++) {
        float sum = How::sum(own.sums[k]);
        kept = lane == k ? sum : kept;
    }
    if (lane < ROWS * UNITS && row < rows && unit < first.outputs)
        store_hidden<How>(first, row, unit, kept, hidden);
}

/* hidden = ReLU(W1 x + b1), with product, bias and ReLU fused.
 *
 * A warp owns a tile, so each value loaded serves several products, and its lanes share out the
 * inputs. Warps wait for nobody. */
template <class How, uint32_t ROWS, uint32_t UNITS>
FORWARD_KERNEL hidden_forward(layer first, const uint8_t *__restrict__ pixels, uint32_t rows,
                              float *__restrict__ hidden) {
    auto own = tile_of_warp<ROWS, UNITS>(first, pixels, rows);
    lanes_share(first.inputs, [&](size_t i) { tile_add_input(own, i); });
    tile_store<How>(own, first, rows, hidden);
}

/* As long as the launch says: the logits, and for training their errors too. */
extern __shared__ float block_memory[];

/* One sample's logits into shared memory, a warp for each class in turn. Ends with a barrier. */
template <class How>
__device__ static void block_logits(const layer &second, const float *hidden, float *logits) {
    uint32_t lane = threadIdx.x % WARP;
    for (uint32_t c = threadIdx.x / WARP; c < second.outputs; c += blockDim.x / WARP) {
        const float *weights = second.weights + (size_t)c * second.stride;
        float sum = 0;
        for (uint32_t h = lane; h < second.inputs; h += WARP)
            sum += weights[h] * hidden[h];
        sum = How::sum(sum);
        if (lane == 0)
            logits[c] = sum + weights[second.inputs];
    }
    __syncthreads();
}

/* The block owns one sample, and shared memory holds its logits and then their errors. The block
 * waits for its first warp's softmax, and then a thread takes each hidden unit. */
template <class How>
__device__ static void block_backward(const layer &second, const uint32_t *labels,
                                      const activations &work, tally *sums) {
    float *logits = block_memory, *errors = logits + second.outputs;
    size_t row = blockIdx.x;
    const float *hidden = work.hidden + row * second.inputs;
    block_logits<How>(second, hidden, logits);
    if (threadIdx.x < WARP)
        warp_softmax_error(logits, second.outputs, labels[row], errors, &sums[row]);
    __syncthreads();
    for (uint32_t h = threadIdx.x; h < second.inputs; h += blockDim.x) {
        float error = 0;
        for (uint32_t c = 0; c < second.outputs; c++)
            error += second.weights[(size_t)c * second.stride + h] * errors[c];
        work.hidden_error[row * second.inputs + h] = hidden[h] > 0 ? error : 0;
    }
    for (uint32_t c = threadIdx.x; c < second.outputs; c += blockDim.x)
        work.output_error[row * second.outputs + c] = errors[c];
}

/* All that lies between the two large products, fused: logits, softmax, loss and both errors. */
template <class How>
__global__ static void output_backward(layer second, const uint32_t *labels, activations work,
                                       tally *sums) {
    block_backward<How>(second, labels, work, sums);
}

/* A block owns one test image. */
template <class How>
__global__ static void output_predict(layer second, const float *__restrict__ hidden,
                                      uint32_t *__restrict__ predictions) {
    float *logits = block_memory;
    block_logits<How>(second, hidden + (size_t)blockIdx.x * second.inputs, logits);
    if (threadIdx.x < WARP) {
        uint32_t best = warp_best_class(logits, second.outputs).index;
        if (threadIdx.x == 0)
            predictions[blockIdx.x] = best;
    }
}

/* The block's warps meet in shared memory, always in the same order. For each lane and each k, one
 * thread of that lane calls store(k, the total of sums[k]). */
template <uint32_t COUNT, class Store>
__device__ static void block_sum(const float (&sums)[COUNT], Store store) {
    __shared__ float partial[MOST_WARPS][COUNT][WARP];
    uint32_t lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
#pragma unroll
    for (uint32_t k = 0; k < COUNT; k++)
        partial[warp][k][lane] = sums[k];
    __syncthreads();
    for (uint32_t k = warp; k < COUNT; k += warps) {
        float sum = 0;
        for (uint32_t other = 0; other < warps; other++)
            sum += partial[other][k][lane];
        store(k, sum);
    }
}

/* weights += step * errors' inputs, with the gradient never stored.
 *
 * The block owns 32 columns (one for each lane; the last of a row is the bias) of OUTPUTS rows from
 * `output`. Its warps share out the batch, and sum in registers. */
template <uint32_t OUTPUTS, class T>
__device__ static void block_update(const layer &to, uint32_t first_column, uint32_t output,
                                    const T *inputs, float input_scale, const float *errors,
                                    uint32_t rows, float step) {
    uint32_t column = first_column + threadIdx.x % WARP;
    float sums[OUTPUTS] = {};
    warps_share(rows, [&](size_t row) {
        float input = column < to.inputs ? (float)inputs[row * to.inputs + column] : 1.0F;
#pragma unroll
        for (uint32_t k = 0; k < OUTPUTS; k++)
            sums[k] += input * errors[row * to.outputs + min(output + k, to.outputs - 1)];
    });
    block_sum(sums, [&](uint32_t k, float sum) {
        if (output + k < to.outputs && column <= to.inputs)
            to.weights[(size_t)(output + k) * to.stride + column] +=
                step * (column < to.inputs ? sum * input_scale : sum);
    });
}

/* From `first_output` on. */
template <uint32_t OUTPUTS, class T>
UPDATE_KERNEL update_layer(layer to, uint32_t first_output, const T *__restrict__ inputs,
                           float input_scale, const float *__restrict__ errors, uint32_t rows,
                           float step) {
    block_update<OUTPUTS>(to, blockIdx.x * WARP, first_output + blockIdx.y * OUTPUTS, inputs,
                          input_scale, errors, rows, step);
}

__host__ __device__ static inline dim3 update_blocks(const layer &to, uint32_t outputs = TILE) {
    return {to.stride / WARP, (uint32_t)divide_up(to.outputs, outputs)};
}
