/* The kernels that options put in place of those in kernels.cuh. Each changes one thing. */
#pragma once

#include "kernels.cuh"

/* warp_reduce = off: the same tree as warp_sum's, through shared memory. */
template <class Base> struct no_shuffles : Base {
    __device__ static float sum(float value) {
        __shared__ float partial[MOST_WARPS][WARP];
        float *own = partial[threadIdx.x / WARP];
        uint32_t lane = threadIdx.x % WARP;
        own[lane] = value;
        for (uint32_t distance = WARP / 2; distance > 0; distance /= 2) {
            __syncwarp();
            if (lane < distance)
                own[lane] += own[lane + distance];
        }
        __syncwarp();
        value = own[0];
        __syncwarp();
        return value;
    }
};

/* fused_relu = off: the product stores its sums as they are, for `relu` to read again. */
struct no_relu : usual {
    __device__ static float activate(float value) {
        return value;
    }
};

__global__ static void relu(float *values, size_t count) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] = usual::activate(values[i]);
}

/* unroll: four turns of hidden_forward's loop are written out, and the compiler adds none. */
template <class How>
FORWARD_KERNEL unrolled_forward(layer first, const uint8_t *__restrict__ pixels, uint32_t rows,
                                float *__restrict__ hidden) {
    auto own = tile_of_warp(first, pixels, rows);
    size_t i = threadIdx.x % WARP, step = WARP;
#pragma unroll 1
    for (; i + 3 * step < first.inputs; i += 4 * step) {
        tile_add_input(own, i);
        tile_add_input(own, i + step);
        tile_add_input(own, i + 2 * step);
        tile_add_input(own, i + 3 * step);
    }
#pragma unroll 1
    for (; i < first.inputs; i += step)
        tile_add_input(own, i);
    tile_store<How>(own, first, rows, hidden);
}

/* texture: hidden_forward, with W1 read by the texture unit. That is safe, since a texture's cache
 * is emptied between kernels, and no update runs beside this one. */
template <class How>
FORWARD_KERNEL texture_forward(layer first, cudaTextureObject_t texture,
                               const uint8_t *__restrict__ pixels, uint32_t rows,
                               float *__restrict__ hidden) {
    auto own = tile_of_warp(first, pixels, rows);
    lanes_share(first.inputs, [&](size_t i) {
#pragma unroll
        for (uint32_t u = 0; u < TILE; u++) {
            float weight = tex1Dfetch<float>(texture, (int)(own.weights[u] - first.weights + i));
#pragma unroll
            for (uint32_t r = 0; r < TILE; r++)
                own.sums[r * TILE + u] += (float)own.images[r][i] * weight;
        }
    });
    tile_store<How>(own, first, rows, hidden);
}

enum { SHARED_SIDE = 16, SHARED_DEPTH = 128, SHARED_THREADS = SHARED_SIDE * SHARED_SIDE };

/* shared_tiles: a block owns 16 samples by 16 units, and a thread one sum. The block brings 128
 * inputs of both operands into shared memory at a time, between two barriers, so each value from L2
 * serves 16 products. Two reads of shared memory for each product bound its speed. */
template <class How>
__global__ static void tiled_forward(layer first, const uint8_t *__restrict__ pixels, uint32_t rows,
                                     float *__restrict__ hidden) {
    __shared__ float images[SHARED_SIDE][SHARED_DEPTH + 1], weights[SHARED_SIDE][SHARED_DEPTH + 1];
    uint32_t y = threadIdx.x / SHARED_SIDE, x = threadIdx.x % SHARED_SIDE;
    uint32_t row = blockIdx.x * SHARED_SIDE + y, first_unit = blockIdx.y * SHARED_SIDE;
    const uint8_t *image = pixels + (size_t)min(row, rows - 1) * first.inputs;
    const float *unit =
        first.weights + (size_t)min(first_unit + y, first.outputs - 1) * first.stride;
    float sum = 0;
    for (uint32_t start = 0; start < first.inputs; start += SHARED_DEPTH) {
#pragma unroll
        for (uint32_t k = 0; k < SHARED_DEPTH; k += SHARED_SIDE) {
            uint32_t i = start + k + x;
            images[y][k + x] = i < first.inputs ? (float)image[i] : 0;
            weights[y][k + x] = i < first.inputs ? unit[i] : 0;
        }
        __syncthreads();
#pragma unroll 16
        for (uint32_t k = 0; k < SHARED_DEPTH; k++)
            sum += images[y][k] * weights[x][k];
        __syncthreads();
    }
    if (row < rows && first_unit + x < first.outputs)
        store_hidden<How>(first, row, first_unit + x, sum, hidden);
}

/* single_kernel: a block takes one sample through both passes, which saves a launch. No weight that
 * it loads serves a second sample, so reading all of W1 from L2 bounds its speed. The updates need
 * every sample's errors, and stay kernels of their own. */
template <class How>
FORWARD_KERNEL forward_backward(layer first, layer second, batch rows, activations work,
                                tally *sums) {
    const uint8_t *image = rows.pixels + (size_t)blockIdx.x * first.inputs;
    uint32_t lane = threadIdx.x % WARP, units_at_once = blockDim.x / WARP * TILE;
    for (uint32_t unit = threadIdx.x / WARP * TILE; unit < first.outputs; unit += units_at_once) {
        float own[TILE] = {};
        lanes_share(first.inputs, [&](size_t i) {
#pragma unroll
            for (uint32_t k = 0; k < TILE; k++)
                own[k] +=
                    (float)image[i] *
                    first.weights[(size_t)min(unit + k, first.outputs - 1) * first.stride + i];
        });
#pragma unroll
        for (uint32_t k = 0; k < TILE; k++) {
            float sum = How::sum(own[k]);
            if (lane == 0 && unit + k < first.outputs)
                store_hidden<How>(first, blockIdx.x, unit + k, sum, work.hidden);
        }
    }
    __syncthreads();
    block_backward<How>(second, rows.labels, work, sums);
}

/* transposed: `by_input` is W1 with a row for each input and a last one of biases, padded to whole
 * warps. Lanes take neighbouring units in both its kernels, so their loads are still coalesced. */
__host__ __device__ static inline size_t by_input_stride(const layer &first) {
    return divide_up(first.outputs, WARP) * WARP;
}

/* A thread for each weight of `first`. */
__global__ static void transpose(layer first, float *by_input, bool back) {
    size_t at = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    size_t unit = at / first.stride, input = at % first.stride;
    if (unit >= first.outputs || input > first.inputs)
        return;
    float *other = &by_input[input * by_input_stride(first) + unit];
    if (back)
        first.weights[at] = *other;
    else
        *other = first.weights[at];
}

/* A block owns 4 samples by 32 units, and its warps share out the inputs. */
template <class How>
FORWARD_KERNEL transposed_forward(layer first, const float *__restrict__ by_input,
                                  const uint8_t *__restrict__ pixels, uint32_t rows,
                                  float *__restrict__ hidden) {
    uint32_t row = blockIdx.x * TILE, unit = blockIdx.y * WARP + threadIdx.x % WARP;
    size_t stride = by_input_stride(first);
    float sums[TILE] = {};
    warps_share(first.inputs, [&](size_t i) {
#pragma unroll
        for (uint32_t k = 0; k < TILE; k++)
            sums[k] += (float)pixels[(size_t)min(row + k, rows - 1) * first.inputs + i] *
                       by_input[i * stride + unit];
    });
    block_sum(sums, [&](uint32_t k, float sum) {
        if (row + k < rows && unit < first.outputs)
            hidden[(size_t)(row + k) * first.outputs + unit] =
                How::activate(sum * PIXEL_SCALE + by_input[first.inputs * stride + unit]);
    });
}

/* A block owns 4 inputs by 32 units, and its warps share out the batch. */
UPDATE_KERNEL transposed_update(layer first, float *by_input, batch rows,
                                const float *__restrict__ errors, float step) {
    uint32_t input = blockIdx.x * TILE, unit = blockIdx.y * WARP + threadIdx.x % WARP;
    float sums[TILE] = {};
    warps_share(rows.rows, [&](size_t row) {
        const uint8_t *image = rows.pixels + row * first.inputs;
        float error = errors[row * first.outputs + min(unit, first.outputs - 1)];
#pragma unroll
        for (uint32_t k = 0; k < TILE; k++)
            sums[k] += error * (input + k < first.inputs ? (float)image[input + k] : 1.0F);
    });
    block_sum(sums, [&](uint32_t k, float sum) {
        if (input + k <= first.inputs && unit < first.outputs)
            by_input[(input + k) * by_input_stride(first) + unit] +=
                step * (input + k < first.inputs ? sum * PIXEL_SCALE : sum);
    });
}

/* joint_update: the blocks of both layers' updates in one launch, W2's first. They overlap as they
 * do on two streams, but without the second launch and the events. */
template <uint32_t OUTPUTS>
UPDATE_KERNEL update_both(layer first, layer second, const uint8_t *__restrict__ pixels,
                          const float *__restrict__ hidden, const float *__restrict__ hidden_error,
                          const float *__restrict__ output_error, uint32_t rows, float step) {
    dim3 early = update_blocks(second);
    if (blockIdx.x < early.x * early.y)
        return block_update<TILE>(second, blockIdx.x % early.x * WARP, blockIdx.x / early.x * TILE,
                                  hidden, 1.0F, output_error, rows, step);
    uint32_t block = blockIdx.x - early.x * early.y, across = update_blocks(first).x;
    block_update<OUTPUTS>(first, block % across * WARP, block / across * OUTPUTS, pixels,
                          PIXEL_SCALE, hidden_error, rows, step);
}
