/* How rows reach the grid path. One more warp in each block, the gatherer, copies its share of a
 * later step's rows into slabs while the workers train. Steps take turns at RING sets of slabs, so
 * those stay in L2, and a pixel comes from device memory once an epoch. */
#pragma once

#include "grid_block.cuh"

/* The keepers' barrier for step s opens before step s + 2 starts. So rows that are written in step
 * s are there for step s + 2, and nobody still reads those of step s - 2, which they replace. */
enum { GATHER_AHEAD = 2 };
static_assert(RING >= 2 * GATHER_AHEAD, "rows would be replaced while they are read");

enum { LANES_A_ROW = 8, ROWS_A_WARP = WARP / LANES_A_ROW, LOADS_AT_ONCE = 8 };

/* There are none past the epoch's end. */
DEVICE static batch_rows rows_of_step(const epoch_work &work, const grid_buffers &buffers,
                                      uint32_t step) {
    const uint32_t start = (uint32_t)min((size_t)step * work.batch, (size_t)work.count);
    return {buffers.pixels + step % RING * buffers.pixel_set_bytes, (size_t)buffers.row_room * SLAB,
            min(work.batch, work.count - start)};
}

/* Does the share of one of `warps`. Without an `order`, it takes the rows as they lie. */
DEVICE static void gather(const batch_rows &to, const uint8_t *pixels, uint32_t stride,
                          const uint32_t *order, uint32_t warp, uint32_t warps) {
    const uint32_t vectors = stride / sizeof(uint4);
    for (uint32_t row = warp * ROWS_A_WARP + lane_index() / LANES_A_ROW; row < to.count;
         row += warps * ROWS_A_WARP) {
        const uint4 *from = (const uint4 *)&pixels[(size_t)(order ? order[row] : row) * stride];
        for (uint32_t first = lane_index() % LANES_A_ROW; first < vectors;
             first += LOADS_AT_ONCE * LANES_A_ROW) {
            uint4 loaded[LOADS_AT_ONCE] = {};
#pragma unroll
            for (uint32_t i = 0, at = first; i < LOADS_AT_ONCE; i++, at += LANES_A_ROW)
                if (at < vectors)
                    loaded[i] = __ldg(&from[at]);
#pragma unroll
            for (uint32_t i = 0, at = first; i < LOADS_AT_ONCE; i++, at += LANES_A_ROW)
                if (at < vectors)
                    ((uint4 *)to.pixels_of(row, at / 2))[at % 2] = loaded[i];
        }
    }
}

DEVICE static void gather_step(const epoch_work &work, const grid_buffers &buffers, uint32_t step,
                               uint32_t warp, uint32_t warps) {
    gather(rows_of_step(work, buffers, step), work.pixels, work.net.first.stride,
           work.order + (size_t)step * work.batch, warp, warps);
}
