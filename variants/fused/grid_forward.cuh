/* Phase 1 of the grid path: hidden = relu(W1 X').
 *
 * A worker takes UNITS x ROWS tiles of the result, and those behind it share the slabs of inputs
 * with it. Operands go straight from L2 to registers, as many at once as there is room for,
 * since the wait for them is what bounds the phase. Workers abreast share their pixels in L1. */
#pragma once

#include "grid_block.cuh"

template <class F, int UNITS, int ROWS> struct forward_task {
    static constexpr int AT_ONCE = ROWS == 4 ? 2 : 4;        /* slabs */
    static constexpr int PIECES = ROWS == 1 ? F::PIECES : 1; /* that there is room for at once */

    const grid_step &step;
    uint32_t first_unit_tile, first_row_tile;
    tile_sums sums[UNITS * ROWS] = {};

    DEVICE void multiply_slabs(uint32_t first_slab, uint32_t count) {
        const uint32_t slabs = slabs_of(step.net);
        auto exists = [&](uint32_t s) { return s == 0 || s < count; };
        uint4 x[ROWS][AT_ONCE] = {};
#pragma unroll
        for (uint32_t r = 0; r < ROWS; r++) {
            const uint32_t row_tile = min(first_row_tile + r, step.rows.tiles() - 1);
            const uint4 *own =
                opaque(*step.rows.pixels + ((row_tile * slabs + first_slab) * WARP + lane_index()));
#pragma unroll
            for (size_t s = 0; s < AT_ONCE; s++)
                if (exists(s))
                    x[r][s] = own[s * WARP];
        }
#pragma unroll 1
        for (int piece = F::PIECES - PIECES; piece >= 0; piece -= PIECES) {
            const uint4 *of_unit[UNITS];
#pragma unroll
            for (uint32_t u = 0; u < UNITS; u++)
                of_unit[u] = opaque(
                    operand_at<F>(step.now.w1, 2 * ((first_unit_tile + u) * slabs + first_slab)) +
                    piece * WARP);
            pieces_of<PIECES> w[2 * AT_ONCE * UNITS]; /* [chunk][unit tile] */
            receive(
                w, [&](size_t i) { return of_unit[i % UNITS] + i / UNITS * F::PIECES * WARP; },
                [&](uint32_t i) { return exists(i / (2 * UNITS)); });
#pragma unroll
            for (int c = 0; c < 2 * AT_ONCE; c++)
                if (UNITS * ROWS * PIECES == 1 || exists(c / 2))
#pragma unroll
                    for (int i = 0; i < UNITS * ROWS; i++)
                        multiply<F>(sums[i], w[c * UNITS + i % UNITS],
                                    chunk_of(x[i / UNITS][c / 2], c % 2));
        }
    }
};

template <class F, int UNITS, int ROWS>
DEVICE static void grid_forward(const grid_step &step, uint32_t abreast) {
    using task_type = forward_task<F, UNITS, ROWS>;
    const crew<F> own = {step.worker, abreast};
    const uint32_t across = step.unit_tiles() / UNITS >> abreast / 2;
    const uint32_t tasks = across * divide_up<uint32_t>(step.rows.tiles(), ROWS);
    for (uint32_t number = blockIdx.x; number < tasks; number += gridDim.x) {
        const uint32_t first_unit_tile = number % across * abreast * UNITS;
        task_type task = {step, first_unit_tile + own.column() * UNITS, number / across * ROWS};
        own.share_out(slabs_of(step.net), task_type::AT_ONCE,
                      [&](uint32_t first, uint32_t count) { task.multiply_slabs(first, count); });
        own.hand_in(task.sums);
        workers_meet::wait();
#pragma unroll 1
        for (uint32_t item = step.worker; item < abreast * UNITS * ROWS; item += WORKERS) {
            const uint32_t column = item / (UNITS * ROWS), i = item % (UNITS * ROWS);
            const uint32_t row_tile = task.first_row_tile + i / UNITS;
            const uint32_t unit_tile = first_unit_tile + column * UNITS + i % UNITS;
            if (row_tile < step.rows.tiles())
                send(operand_at<F>(step.now.hidden, step.index_of(unit_tile, row_tile)),
                     rectified<F>(scaled(own.total(column, i), F::TO_SUM)));
        }
        workers_meet::wait();
    }
}
