/* A network as both kernels of inference take it. */
#pragma once

#include "row_softmax.cuh"

enum {
    SERVING_WARPS = 8,
    SERVING_THREADS = SERVING_WARPS * WARP,
    GROUP_TILES = UNIT_MULTIPLE / TILE
};

/* Both weights are arrays of operands, middle swapped. */
struct served_network {
    network net;
    uint4 *w1;                /* [128 units][chunk][unit tile], of [unit][input] times W1_GAIN */
    uint4 *w2;                /* [class tile][unit tile], of [class][unit] */
    size_t w1_shared_vectors; /* in bulk: all of W1's if they fit in shared memory, or else 0 */
};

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
