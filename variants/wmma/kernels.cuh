/* V4's kernels: V3's, with all five products on tensor cores. Each warp has a `scratch` in shared
 * memory. A bias is the weight of an appended input, which is 1, or 255 among pixels. Pixels are
 * whole numbers, and so exact in every format. */
#pragma once

#include "common/pipeline.cuh"
#include "product.cuh"

__host__ __device__ static inline matrix<uint8_t> as_inputs(const uint8_t *pixels, uint32_t rows,
                                                            uint32_t columns) {
    return {pixels, rows, columns, columns, 1, 255};
}

__host__ __device__ static inline matrix<float> as_inputs(const float *hidden, uint32_t rows,
                                                          uint32_t columns) {
    return {hidden, rows, columns, columns, 1, 1};
}

__device__ static inline matrix<float> weights_of(const layer &of) {
    return {of.weights, of.outputs, of.inputs + 1, of.stride};
}

/* hidden = ReLU(W1 x + b1). A block owns 16 samples by 16 units. */
template <class Format>
__global__ static void hidden_forward(layer first, const uint8_t *pixels, uint32_t rows,
                                      float *hidden) {
    block_product(block_scratch<Format>(), as_inputs(pixels, rows, first.inputs), weights_of(first),
                  {blockIdx.x * SIDE, blockIdx.y * SIDE, first.inputs + 1},
                  [&](size_t row, uint32_t unit, float sum) {
                      if (row < rows && unit < first.outputs)
                          hidden[row * first.outputs + unit] = fmaxf(sum * PIXEL_SCALE, 0.0F);
                  });
}

/* The logits of the block's 16 samples, 16 classes at a time. Ends with a barrier. */
template <class Format>
__device__ static void block_logits(scratch<Format> *memory, const layer &second,
                                    const float *hidden, uint32_t rows, float *logits) {
    for (uint32_t first_class = 0; first_class < second.outputs; first_class += SIDE)
        block_product(memory, as_inputs(hidden, rows, second.inputs), weights_of(second),
                      {blockIdx.x * SIDE, first_class, second.inputs + 1},
                      [&](size_t row, uint32_t c, float sum) {
                          if (row < rows && c < second.outputs)
                              logits[row * second.outputs + c] = sum;
                      });
}

/* Logits, softmax, loss and both layers' errors. A block owns 16 samples, and has a warp for the
 * softmax of each. After those, each warp takes 16 hidden units at a time. The output's error is
 * stored as it is, and the hidden layer's `error_scale` times as large. */
template <class Format>
__global__ static void output_backward(layer second, batch rows, float error_scale, float *logits,
                                       activations work, tally *sums) {
    __shared__ scratch<Format> memory[SIDE];
    uint32_t warp = threadIdx.x / WARP, first_row = blockIdx.x * SIDE, classes = second.outputs;
    block_logits(memory, second, work.hidden, rows.rows, logits);
    if (size_t row = first_row + warp; row < rows.rows)
        warp_softmax_error(logits + row * classes, classes, rows.labels[row],
                           work.output_error + row * classes, &sums[row]);
    __syncthreads();

    matrix<float> errors = {work.output_error, rows.rows, classes, classes, error_scale};
    for (uint32_t first = warp * SIDE; first < second.inputs; first += SIDE * SIDE) {
        warp_product(memory[warp], errors, weights_of(second).transposed(),
                     {first_row, first, classes});
#pragma unroll
        for (uint32_t k = 0; k < LANE_VALUES; k++) {
            size_t row = first_row + lane_row(k), unit = first + lane_column();
            size_t at = row * second.inputs + unit;
            if (row < rows.rows && unit < second.inputs)
                work.hidden_error[at] =
                    work.hidden[at] > 0 ? memory[warp].sums[lane_row(k)][lane_column()] : 0;
        }
    }
}

/* A block owns 16 test images, as in output_backward. */
template <class Format>
__global__ static void output_predict(layer second, const float *hidden, uint32_t rows,
                                      float *logits, uint32_t *predictions) {
    __shared__ scratch<Format> memory[SIDE];
    block_logits(memory, second, hidden, rows, logits);
    if (size_t row = blockIdx.x * SIDE + threadIdx.x / WARP; row < rows) {
        uint32_t best = warp_best_class(logits + row * second.outputs, second.outputs).index;
        if (threadIdx.x % WARP == 0)
            predictions[row] = best;
    }
}

/* weights += step * errors' inputs. Without master weights, a change of less than half a unit in a
 * weight's last place is lost. */
template <class T> struct layer_update {
    layer to;
    matrix<T> inputs;
    matrix<float> errors;
    float step;
    bool master_weights;

    /* A block owns 16 outputs by 16 inputs. */
    __host__ __device__ uint32_t blocks_across() const {
        return divide_up<uint32_t>(to.inputs + 1, SIDE);
    }
    __host__ __device__ uint32_t blocks() const {
        return blocks_across() * divide_up<uint32_t>(to.outputs, SIDE);
    }
};

template <class Format, class T>
__device__ static void block_update(const layer_update<T> &update, uint32_t block) {
    const layer &to = update.to;
    uint32_t across = update.blocks_across();
    block_product(block_scratch<Format>(), update.errors.transposed(), update.inputs.transposed(),
                  {block / across * SIDE, block % across * SIDE, update.inputs.rows},
                  [&](size_t output, uint32_t input, float sum) {
                      if (output >= to.outputs || input > to.inputs)
                          return;
                      float *weight = &to.weights[output * to.stride + input];
                      float moved = *weight + update.step * sum;
                      *weight = update.master_weights ? moved : (float)Format::round(moved);
                  });
}

template <class Format, class T> __global__ static void update_layer(layer_update<T> update) {
    block_update<Format>(update, blockIdx.x);
}

/* joint_update: the blocks of both in one launch, W2's first. */
template <class Format>
__global__ static void update_both(layer_update<uint8_t> first, layer_update<float> second) {
    if (blockIdx.x < second.blocks())
        block_update<Format>(second, blockIdx.x);
    else
        block_update<Format>(first, blockIdx.x - second.blocks());
}
