/* 16 x 16 matrices that a warp holds in its registers. All of fused's products are made of these.
 *
 * A matrix has four quarters of 8 x 8. In each, a lane holds two neighbouring numbers: those of row
 * lane_row(), at columns 2 lane_pair() and 2 lane_pair() + 1. */
#pragma once

#include "formats.cuh"

enum { TILE = 16, QUARTER = 8 };

/* An operand: a pair from the top left, bottom left, top right and bottom right, in x, y, z, w. */
using tile = uint4;

/* A result: the top quarter's two numbers in x and y, and the bottom one's in z and w. */
struct tile_sums {
    float4 left, right;
};

DEVICE static uint32_t lane_index() {
    return thread_index() % WARP;
}

DEVICE static uint32_t lane_row() {
    return lane_index() / 4;
}

DEVICE static uint32_t lane_pair() {
    return thread_index() % 4;
}

/* Through a shuffle, so that the compiler knows that a branch on it never splits a warp. */
DEVICE static uint32_t warp_index() {
    return __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0);
}

/* The lane's four numbers of its row in the top half, or in the bottom half, from left to right. */
DEVICE static float4 half_of(const tile_sums &c, bool bottom) {
    return bottom ? float4{c.left.z, c.left.w, c.right.z, c.right.w}
                  : float4{c.left.x, c.left.y, c.right.x, c.right.y};
}

DEVICE static float4 scaled(float4 v, float scale) {
    return {v.x * scale, v.y * scale, v.z * scale, v.w * scale};
}

DEVICE static tile_sums scaled(const tile_sums &c, float scale) {
    return {scaled(c.left, scale), scaled(c.right, scale)};
}

DEVICE static uint4 as_words(float4 v) {
    return {__float_as_uint(v.x), __float_as_uint(v.y), __float_as_uint(v.z), __float_as_uint(v.w)};
}

DEVICE static float4 as_floats(uint4 v) {
    return {__uint_as_float(v.x), __uint_as_float(v.y), __uint_as_float(v.z), __uint_as_float(v.w)};
}

DEVICE static void add_scaled(float4 &to, float4 from, float scale) {
    to = {to.x + scale * from.x, to.y + scale * from.y, to.z + scale * from.z,
          to.w + scale * from.w};
}

DEVICE static void add_scaled(tile_sums &to, const tile_sums &from, float scale) {
    add_scaled(to.left, from.left, scale);
    add_scaled(to.right, from.right, scale);
}

/* The sum of `COUNT` vectors that lie `stride` apart, in an order that is the same in every run. */
template <int COUNT> DEVICE static float4 sum_of(const float4 *first, size_t stride) {
    if constexpr (COUNT == 1) {
        return *first;
    } else {
        float4 sum = sum_of<COUNT / 2>(first, stride);
        add_scaled(sum, sum_of<COUNT - COUNT / 2>(first + COUNT / 2 * stride, stride), 1);
        return sum;
    }
}

/* c += a b' */
template <class F> DEVICE static void tile_multiply(tile_sums &c, tile a, tile b) {
    F::mma(c.left, a, b.x, b.z);
    F::mma(c.right, a, b.y, b.w);
}

DEVICE static tile tile_transposed(tile m) {
    return {matrix_transposed(m.x), matrix_transposed(m.z), matrix_transposed(m.y),
            matrix_transposed(m.w)};
}

/* The instructions want the registers of a product's `a` in the order x, y, z, w and those of its
 * `b` in the order x, z, y, w. So a tile that is to be a `b` lies in memory in this order. */
DEVICE static uint4 middle_swapped(uint4 m) {
    return {m.x, m.z, m.y, m.w};
}

/* A tile in shared memory. The side on which it is first used decides the order of its quarters.
 * Its transpose then suits the other side with no moves. */
enum class side { a, b };

template <side FIRST_USE> struct stored_tile {
    alignas(16) uint32_t quarters[4][WARP];

    DEVICE static uint4 swapped_if(bool swap, uint4 m) {
        return swap ? middle_swapped(m) : m;
    }
    DEVICE void store(tile from) {
        store_matrices((uint4 *)quarters + lane_index(), swapped_if(FIRST_USE == side::b, from));
    }
    DEVICE tile load() const {
        return swapped_if(FIRST_USE == side::b, load_matrices((uint4 *)quarters + lane_index()));
    }
    DEVICE tile load_transposed() const {
        return swapped_if(FIRST_USE == side::a,
                          load_matrices_transposed((uint4 *)quarters + lane_index()));
    }
};

/* [row][input], from the lane's four pixels of a top row and of a bottom row. The inputs come in
 * another order: of the lane's four, the left quarter has 0 and 2, and the right one 1 and 3. */
DEVICE static tile tile_of_pixels(uint32_t top, uint32_t bottom) {
    return {even_pixels(top), even_pixels(bottom), odd_pixels(top), odd_pixels(bottom)};
}

/* [input][row], from words that hold two neighbouring pixels of one row, then those of the next.
 * The even inputs are at the top, so a product with it has its columns in the order above. */
DEVICE static tile tile_of_pixels_transposed(uint32_t left, uint32_t right) {
    return {even_pixels(left), odd_pixels(left), even_pixels(right), odd_pixels(right)};
}
