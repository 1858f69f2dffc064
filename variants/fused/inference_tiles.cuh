/* What both kernels of inference are made of. */
#pragma once

#include "inference.cuh"
#include "row_softmax.cuh"
#include "slabs.cuh"

enum {
    SERVING_WARPS = 8,
    SERVING_THREADS = SERVING_WARPS * WARP,
    GROUP_TILES = UNIT_MULTIPLE / TILE
};

/* Four of a row's pixels, then 255 as the bias's input, then zeros. */
DEVICE static uint32_t pixels_from(const uint8_t *row, uint32_t input, uint32_t inputs) {
    if (inputs % 4 == 0)
        return input < inputs ? *(const uint32_t *)&row[input] : input == inputs ? 255 : 0;
    uint32_t word = 0;
    for (uint32_t i = 0; i < 4; i++)
        word |= (input + i < inputs ? row[input + i] : input + i == inputs ? 255U : 0) << 8 * i;
    return word;
}

/* Of a tile that has `count` of the rows from `first`. */
DEVICE static uint4 slab_from_rows(const uint8_t *first, uint32_t count, uint32_t inputs,
                                   uint32_t slab) {
    return lane_of_slab(slab, [&](bool is_bottom, uint32_t input) {
        const size_t row = lane_row() + (is_bottom ? QUARTER : 0);
        return row < count ? pixels_from(&first[row * inputs], input, inputs) : 0;
    });
}

template <class F> DEVICE static operand<F> served_operand(const uint4 *of_lane, size_t index) {
    return operand_from<F>(
        [&](int p) { return middle_swapped(of_lane[(index * F::PIECES + p) * WARP]); });
}

template <class F> DEVICE static void serve_operand(uint4 *all, size_t index, const tile_sums &w) {
    const operand<F> pieces = narrowed<F>(w);
#pragma unroll
    for (size_t p = 0; p < F::PIECES; p++)
        all[(index * F::PIECES + p) * WARP + lane_index()] = middle_swapped(pieces.pieces[p]);
}

template <class F> __global__ static void narrow_network(served_network served) {
    const network &net = served.net;
    const size_t warp = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / WARP;
    const size_t warps = (size_t)gridDim.x * blockDim.x / WARP;
    const size_t unit_tiles = net.units / TILE, chunks = net.first.stride / TILE;
    for (size_t i = warp; i < unit_tiles * chunks; i += warps) {
        const size_t unit_tile = i / (chunks * GROUP_TILES) * GROUP_TILES + i % GROUP_TILES;
        const w1_place place(net, unit_tile * TILE, i / GROUP_TILES % chunks);
        serve_operand<F>(served.w1, i, scaled(place.load(), F::W1_GAIN));
    }
    for (size_t i = warp; i < net.class_room / TILE * unit_tiles; i += warps) {
        const uint32_t first_class = i / unit_tiles * TILE, first_unit = i % unit_tiles * TILE;
        serve_operand<F>(served.w2, i,
                         w2_place<rows_are::classes>{net.second, first_class, first_unit}.load());
    }
}

/* Returns the lane's first vector of W1. The block must meet before it is used. The compiler has to
 * know whether it is in shared memory, to use the faster loads. */
template <bool IS_SHARED>
DEVICE static const uint4 *bring_w1(const served_network &served, uint4 *shared) {
#pragma unroll 10
    for (uint32_t i = threadIdx.x; IS_SHARED && i < served.w1_shared_vectors; i += SERVING_THREADS)
        shared[i] = served.w1[i];
    return (IS_SHARED ? shared : served.w1) + lane_index();
}

template <class F>
DEVICE static void add_logits(tile_sums &z, const served_network &served, const tile_sums &sums,
                              size_t class_tile, uint32_t unit_tile) {
    const size_t index = class_tile * (served.net.units / TILE) + unit_tile;
    multiply<F>(z, rectified<F>(scaled(sums, F::TO_SUM)),
                served_operand<F>(served.w2 + lane_index(), index));
}

DEVICE static void give_answer(const row_choice &choice, uint32_t *answers, size_t row,
                               uint32_t count) {
    const uint32_t chosen = choice.of_row().index;
    if (lane_pair() == 0 && row < count)
        store_for_host(&answers[row], chosen);
}
