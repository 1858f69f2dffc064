/* Inference for many rows that are on the device. A warp takes 32 rows through all the units, with
 * W1 in shared memory if it fits. The tensor cores bound it, so four warps multiply as a group
 * where the card has that. */
#pragma once

#include "ptx_warpgroup.cuh"
#include "served_network.cuh"
#include "slabs.cuh"

enum { BULK_TILES = 2 };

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

/* The same as bring_w1(), but laid out for a group's products. It returns the very start. */
[[maybe_unused]] DEVICE static const uint4 *bring_w1_for_groups(const served_network &served,
                                                                uint4 *shared) {
#pragma unroll 10
    for (uint32_t i = threadIdx.x; i < served.w1_shared_vectors; i += SERVING_THREADS)
        store_matrices(&shared[i], served.w1[i]);
    group_publish();
    return shared;
}

template <class F, bool BY_GROUPS> struct bulk_task {
    /* The slabs that are on their way from memory. A group leaves more registers for them. */
    static constexpr int AHEAD = BY_GROUPS ? 4 : 2;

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

    DEVICE void multiply_slab_as_group(const uint4 (&x)[BULK_TILES], const uint4 *w1) {
        constexpr int AT_ONCE = 4, BLOCK_BYTES = QUARTER * sizeof(uint4);
        const uint64_t weights = shared_operand(w1, BLOCK_BYTES, 2 * BLOCK_BYTES);
        tile pixels[2][BULK_TILES];
#pragma unroll
        for (int i = 0; i < 2 * BULK_TILES; i++) {
            pixels[i % 2][i / 2] = chunk_of(x[i / 2], i % 2);
            group_hold(pixels[i % 2][i / 2]);
        }
        group_begin();
#pragma unroll
        for (size_t i = 0; i < (size_t)2 * GROUP_TILES; i += AT_ONCE)
#pragma unroll
            for (int r = 0; r < BULK_TILES; r++)
                group_multiply<F, AT_ONCE, lying::along_depth>(
                    &sums[r][i % GROUP_TILES], pixels[i / GROUP_TILES][r], weights + i * WARP);
        group_end<0>();
#pragma unroll
        for (int i = 0; i < BULK_TILES * GROUP_TILES; i++)
            group_hold(sums[i / GROUP_TILES][i % GROUP_TILES]);
    }

    DEVICE void find_sums(const uint4 *w1) {
        constexpr size_t SLAB_VECTORS = (size_t)2 * GROUP_TILES * F::PIECES * WARP;
        const uint32_t slabs = slabs_of(served.net);
        uint4 x[AHEAD + 1][BULK_TILES];
        auto fetch = [&](int place, uint32_t slab) {
#pragma unroll
            for (int r = 0; r < BULK_TILES; r++)
                x[place][r] = __ldcs(&pixels[r][(size_t)min(slab, slabs - 1) * WARP]);
        };
#pragma unroll
        for (int i = 0; i < AHEAD; i++)
            fetch(i, i);
#pragma unroll
        for (int i = 0; i < BULK_TILES * GROUP_TILES; i++)
            sums[i / GROUP_TILES][i % GROUP_TILES] = {};
#pragma unroll 1
        for (uint32_t first = 0; first < slabs; first += AHEAD + 1)
#pragma unroll
            for (uint32_t i = 0; i <= AHEAD; i++) {
                fetch((i + AHEAD) % (AHEAD + 1), first + i + AHEAD);
                if (first + i >= slabs)
                    continue;
                if constexpr (BY_GROUPS)
                    multiply_slab_as_group(x[i], w1 + (first + i) * SLAB_VECTORS);
                else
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
    constexpr bool BY_GROUPS = HAS_GROUPS && IS_SHARED && F::PIECES == 1;
    const uint4 *w1;
    if constexpr (BY_GROUPS)
        w1 = bring_w1_for_groups(served, &shared_memory<uint4>());
    else
        w1 = bring_w1<IS_SHARED>(served, &shared_memory<uint4>());
    __syncthreads();
    const size_t tiles = divide_up(count, TILE), tile_vectors = (size_t)slabs_of(served.net) * WARP;
    /* A group's warps go round together, so some may work past the end. */
    constexpr size_t GROUP_SPAN = (size_t)GROUP_WARPS * BULK_TILES;
    const size_t warp = warp_index();
    for (size_t span = (warp / GROUP_WARPS * gridDim.x + blockIdx.x) * GROUP_SPAN; span < tiles;
         span += (size_t)gridDim.x * SERVING_WARPS * BULK_TILES) {
        const size_t first = span + warp % GROUP_WARPS * BULK_TILES;
        auto pixels_of = [&](size_t tile) {
            return &slabs[min(tile, tiles - 1) * tile_vectors + lane_index()];
        };
        row_choice choices[2 * BULK_TILES];
        bulk_task<F, BY_GROUPS>{served, {pixels_of(first), pixels_of(first + 1)}}.choose(choices,
                                                                                         w1);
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
