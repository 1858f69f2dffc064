/* Inference for many rows that are on the device. A warp takes 32 rows through all the units, with
 * W1 in shared memory if it fits. The tensor cores bound it. */
#pragma once

#include "inference_tiles.cuh"

enum { BULK_TILES = 2, BULK_AHEAD = 2 };

template <class F> struct bulk_task {
    const served_network &served;
    const uint4 *pixels[BULK_TILES]; /* the lane's, in each tile's first slab */
    tile_sums sums[BULK_TILES][GROUP_TILES] = {};

    DEVICE void multiply_slab(const uint4 (&x)[BULK_TILES], const uint4 *w1) {
#pragma unroll
        for (int i = 0; i < 2 * GROUP_TILES; i++) {
            const operand<F> w = served_operand<F>(w1, i);
#pragma unroll
            for (int r = 0; r < BULK_TILES; r++)
                multiply<F>(sums[r][i % GROUP_TILES], chunk_of(x[r], i / GROUP_TILES), w);
        }
    }

    DEVICE void find_sums(const uint4 *w1) {
        constexpr size_t SLAB_VECTORS = (size_t)2 * GROUP_TILES * F::PIECES * WARP;
        const uint32_t slabs = slabs_of(served.net);
        uint4 x[BULK_AHEAD + 1][BULK_TILES];
        auto fetch = [&](int place, uint32_t slab) {
#pragma unroll
            for (int r = 0; r < BULK_TILES; r++)
                x[place][r] = __ldcs(&pixels[r][(size_t)min(slab, slabs - 1) * WARP]);
        };
#pragma unroll
        for (int i = 0; i < BULK_AHEAD; i++)
            fetch(i, i);
#pragma unroll
        for (int i = 0; i < BULK_TILES * GROUP_TILES; i++)
            sums[i / GROUP_TILES][i % GROUP_TILES] = {};
#pragma unroll 1
        for (uint32_t first = 0; first < slabs; first += BULK_AHEAD + 1)
#pragma unroll
            for (uint32_t i = 0; i <= BULK_AHEAD; i++) {
                fetch((i + BULK_AHEAD) % (BULK_AHEAD + 1), first + i + BULK_AHEAD);
                if (first + i < slabs)
                    multiply_slab(x[i], w1 + (first + i) * SLAB_VECTORS);
            }
    }

    /* A network with both more units and more classes than a warp holds has its sums found again.
     */
    DEVICE void choose(row_choice (&choices)[2 * BULK_TILES], const uint4 *w1) {
        const network &net = served.net;
        const size_t group_vectors =
            (size_t)net.first.stride / TILE * GROUP_TILES * F::PIECES * WARP;
        for (uint32_t class_tile = 0; class_tile < net.class_room / TILE; class_tile++) {
            tile_sums z[BULK_TILES] = {};
            for (uint32_t group = 0; group < net.units / UNIT_MULTIPLE; group++) {
                if (class_tile == 0 || net.units > UNIT_MULTIPLE)
                    find_sums(w1 + group * group_vectors);
#pragma unroll
                for (uint32_t i = 0; i < BULK_TILES * GROUP_TILES; i++)
                    add_logits<F>(z[i % BULK_TILES], served, sums[i % BULK_TILES][i / BULK_TILES],
                                  class_tile, group * GROUP_TILES + i / BULK_TILES);
            }
#pragma unroll
            for (int i = 0; i < 2 * BULK_TILES; i++) {
                float4 logits = load_b2(net.second, class_tile * TILE);
                add_scaled(logits, half_of(z[i / 2], i % 2), 1);
                choices[i].see(logits, class_tile * TILE);
            }
        }
    }
};

template <class F, bool IS_SHARED>
__global__ static void __launch_bounds__(SERVING_THREADS, 1)
    infer_in_bulk(served_network served, const uint4 *slabs, uint32_t count, uint32_t *answers) {
    const uint4 *w1 = bring_w1<IS_SHARED>(served, &shared_memory<uint4>());
    __syncthreads();
    const size_t tiles = divide_up(count, TILE), tile_vectors = (size_t)slabs_of(served.net) * WARP;
    for (size_t first = ((size_t)warp_index() * gridDim.x + blockIdx.x) * BULK_TILES; first < tiles;
         first += (size_t)gridDim.x * SERVING_WARPS * BULK_TILES) {
        auto pixels_of = [&](size_t tile) {
            return &slabs[min(tile, tiles - 1) * tile_vectors + lane_index()];
        };
        row_choice choices[2 * BULK_TILES];
        bulk_task<F>{served, {pixels_of(first), pixels_of(first + 1)}}.choose(choices, w1);
        /* So that the warp's answers cross the bus as one line. */
        uint32_t own = 0;
#pragma unroll
        for (uint32_t i = 0; i < 2 * BULK_TILES; i++) {
            const uint32_t chosen = choices[i].of_row().index;
            own = lane_pair() == i ? chosen : own;
        }
        const size_t row = first * TILE + (size_t)lane_pair() * QUARTER + lane_row();
        if (row < count)
            answers[row] = own;
    }
}
