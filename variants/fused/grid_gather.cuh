/* How rows reach the grid path. One more warp in each block, the gatherer, copies its share of a
 * later step's rows into slabs while the workers train. Steps take turns at RING sets of slabs, so
 * those stay in L2, and a pixel comes from device memory once an epoch. */
#pragma once

#include "grid_block.cuh"

/* The keepers' barrier for step s opens before step s + 2 starts. So rows that are written in step
 * s are there for step s + 2, and nobody still reads those of step s - 2, which they replace. */
enum { GATHER_AHEAD = 2 };
static_assert(RING >= 2 * GATHER_AHEAD, "rows would be replaced while they are read");

enum { GATHERED_AT_ONCE = 13 };

/* There are none past the epoch's end. */
DEVICE static batch_rows rows_of_step(const epoch_work &work, const grid_buffers &buffers,
                                      uint32_t step) {
    const uint32_t start = (uint32_t)min((size_t)step * work.batch, (size_t)work.count);
    return {(pixel_slab *)(buffers.pixels + step % RING * buffers.pixel_set_vectors),
            min(work.batch, work.count - start)};
}

/* Does the share of one of `warps`. The last row also fills the rest of its tile. */
DEVICE static void gather_step(const epoch_work &work, const grid_buffers &buffers, uint32_t step,
                               uint32_t warp, uint32_t warps) {
    const batch_rows to = rows_of_step(work, buffers, step);
    const uint32_t slabs = slabs_of(work.net),
                   across = divide_up<uint32_t>(slabs, GATHERED_AT_ONCE);
    for (uint32_t task = warp; task < to.tiles() * across; task += warps) {
        const uint32_t row = task / across * TILE + lane_row(),
                       first = task % across * GATHERED_AT_ONCE;
        auto source = [&](uint32_t of_row) {
            const size_t position = (size_t)step * work.batch + min(of_row, to.count - 1);
            return &work.pixels[(size_t)work.order[position] * work.net.first.stride +
                                (size_t)first * SLAB];
        };
        const uint8_t *top = source(row), *bottom = source(row + QUARTER);
        uint4 loaded[GATHERED_AT_ONCE] = {};
#pragma unroll
        for (uint32_t i = 0; i < GATHERED_AT_ONCE; i++)
            if (first + i < slabs)
                loaded[i] = lane_of_slab(i, [&](bool is_bottom, uint32_t input) {
                    return __ldg((const uint32_t *)((is_bottom ? bottom : top) + input));
                });
        pixel_slab *out = &to.pixels[(size_t)(task / across) * slabs + first];
#pragma unroll
        for (uint32_t i = 0; i < GATHERED_AT_ONCE; i++)
            if (first + i < slabs)
                out[i][lane_index()] = loaded[i];
    }
}
