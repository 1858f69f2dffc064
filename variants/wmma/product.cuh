/* A 16 by 16 tile of a matrix product, on tensor cores.
 *
 * WMMA loads whole tiles of its own format, and our matrices are bytes or fp32 of any size. So a
 * warp first copies each tile to shared memory, rounded, with zeros for what lies past the edge. */
#pragma once

#include "common/softmax.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

enum { SIDE = 16 };

/* The formats. One instruction sums over DEPTH values. */
struct fp16 {
    typedef __half stored, operand;
    enum { DEPTH = 16 };
    __device__ static stored round(float value) {
        return __float2half_rn(value);
    }
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
/* These only let the kernels compile. `create` declines to run them. */
struct bf16 : fp16 {};
struct tf32 : fp16 {};
#else
struct bf16 {
    typedef __nv_bfloat16 stored, operand;
    enum { DEPTH = 16 };
    __device__ static stored round(float value) {
        return __float2bfloat16_rn(value);
    }
};

struct tf32 {
    typedef float stored;
    typedef wmma::precision::tf32 operand;
    enum { DEPTH = 8 };
    __device__ static stored round(float value) {
        return wmma::__float_to_tf32(value);
    }
};
#endif

/* Row-major, and read as `scale` times its values, then a column of `appended`. A product sums
 * along the rows of both operands, or down the columns of one that is transposed. */
template <class T> struct matrix {
    const T *values;
    uint32_t rows, columns, stride;
    float scale = 1, appended = 0;
    bool is_transposed = false;

    __device__ matrix transposed() const {
        return {values, rows, columns, stride, scale, appended, true};
    }
    __device__ float at(uint32_t row, uint32_t column) const {
        if (row < rows && column < columns)
            return scale * (float)values[(size_t)row * stride + column];
        return row < rows && column == columns ? appended : 0;
    }
};

/* A warp's shared memory. Rows are padded by 16 bytes, against bank conflicts. */
template <class Format> union alignas(32) scratch {
    enum { STRIDE = SIDE + 16 / sizeof(typename Format::stored) };
    typename Format::stored operands[2][SIDE][STRIDE];
    float sums[SIDE][SIDE];
};

/* The launch gives one for each warp. */
template <class Format> __device__ static scratch<Format> *block_scratch() {
    extern __shared__ __align__(32) uint8_t block_memory[];
    return (scratch<Format> *)block_memory;
}

enum { LANE_VALUES = SIDE * SIDE / WARP };

/* Value k of this lane's share of a tile is at this row and column. */
__device__ static inline uint32_t lane_row(uint32_t k) {
    return threadIdx.x % WARP / SIDE + k * (WARP / SIDE);
}

__device__ static inline uint32_t lane_column() {
    return threadIdx.x % SIDE;
}

/* Lanes read along the rows either way, so a transposed tile is turned as it is stored. */
template <class T>
__device__ static void fetch(float (&values)[LANE_VALUES], const matrix<T> &from, uint32_t first,
                             uint32_t depth) {
    uint32_t row = from.is_transposed ? depth : first, column = from.is_transposed ? first : depth;
#pragma unroll
    for (uint32_t k = 0; k < LANE_VALUES; k++)
        values[k] = from.at(row + lane_row(k), column + lane_column());
}

template <class Format, class Tile>
__device__ static void stage(Tile &to, const float (&values)[LANE_VALUES], bool is_transposed) {
#pragma unroll
    for (uint32_t k = 0; k < LANE_VALUES; k++)
        (is_transposed ? to[lane_column()][lane_row(k)] : to[lane_row(k)][lane_column()]) =
            Format::round(values[k]);
}

/* Which tile of a product: sums[i][j] is that of a's `row` + i and b's `column` + j. */
struct place {
    uint32_t row, column, depth; /* the last is the length of the sums */
};

/* Sums, in fp32, the 16 terms at `start` and at each `step` after it, into own.sums. The latency of
 * the loads from L2, once for each 16 terms, bounds its speed. */
template <class Format, class A, class B>
__device__ static void warp_product(scratch<Format> &own, const matrix<A> &a, const matrix<B> &b,
                                    place at, uint32_t start = 0, uint32_t step = SIDE) {
    typedef typename Format::operand operand;
    wmma::fragment<wmma::matrix_a, SIDE, SIDE, Format::DEPTH, operand, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, SIDE, SIDE, Format::DEPTH, operand, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, SIDE, SIDE, Format::DEPTH, float> sums;
    wmma::fill_fragment(sums, 0.0F);
    __syncwarp();
    for (uint32_t depth = start; depth < at.depth; depth += step) {
        float from_a[LANE_VALUES], from_b[LANE_VALUES];
        fetch(from_a, a, at.row, depth);
        fetch(from_b, b, at.column, depth);
        stage<Format>(own.operands[0], from_a, a.is_transposed);
        stage<Format>(own.operands[1], from_b, b.is_transposed);
        __syncwarp();
#pragma unroll
        for (uint32_t k = 0; k < SIDE; k += Format::DEPTH) {
            wmma::load_matrix_sync(left, &own.operands[0][0][k], own.STRIDE);
            wmma::load_matrix_sync(right, &own.operands[1][0][k], own.STRIDE);
            wmma::mma_sync(sums, left, right, sums);
        }
        __syncwarp();
    }
    wmma::store_matrix_sync(&own.sums[0][0], sums, SIDE, wmma::mem_row_major);
    __syncwarp();
}

/* The block's warps share out the terms and then meet, always in the same order. A thread calls
 * store(row, column, sum) for each value of the tile, past the edge too. Ends with a barrier. */
template <class Format, class A, class B, class Store>
__device__ static void block_product(scratch<Format> *memory, const matrix<A> &a,
                                     const matrix<B> &b, place at, Store store) {
    uint32_t warp = threadIdx.x / WARP, warps = blockDim.x / WARP;
    warp_product(memory[warp], a, b, at, warp * SIDE, warps * SIDE);
    __syncthreads();
    for (uint32_t value = threadIdx.x; value < SIDE * SIDE; value += blockDim.x) {
        uint32_t i = value / SIDE, j = value % SIDE;
        float sum = 0;
        for (uint32_t other = 0; other < warps; other++)
            sum += memory[other].sums[i][j];
        store(at.row + i, at.column + j, sum);
    }
    __syncthreads();
}
