/* The serial block's softmax warps. Each has 8 or 16 of a turn's rows, and keeps b2.
 * cluster_serial.cuh has the order of a turn. */
#pragma once

#include "cluster_shared.cuh"

template <class F, int TILES, int CLASS_TILES> struct softmax_warp {
    static constexpr int HALVES = 2 * TILES / BUSY_SOFTMAX_WARPS<TILES>; /* of a tile */
    using logits = float4[HALVES][CLASS_TILES];

    const cluster_work &work;
    serial_shared<F> &shared;
    uint32_t warp, cluster;
    turn_counter turns = {};
    uint32_t exchanges = 0;
    float4 b2[CLASS_TILES] = {}, step_b2[CLASS_TILES] = {}; /* and as it was when the step began */

    template <class Visit> DEVICE static void each_logit(Visit visit) {
#pragma unroll
        for (int h = 0; h < HALVES; h++)
#pragma unroll
            for (int c = 0; c < CLASS_TILES; c++)
                visit(h, c);
    }

    DEVICE void add_other_clusters(logits &z) {
        constexpr int ALL = HALVES * CLASS_TILES, AT_ONCE = CLASS_TILES == 1 ? ALL : CLASS_TILES;
        const exchange_turn exchange = {*work.buffers.post, exchanges++, work.clusters};
        each_logit([&](int h, int c) {
            exchange.send(warp * ALL + h * CLASS_TILES + c, cluster, z[h][c]);
        });
#pragma unroll
        for (int i = 0; i < ALL; i += AT_ONCE)
            exchange.receive<AT_ONCE>(warp * ALL + i, &z[0][0] + i);
    }

    DEVICE void update_b2() {
        const bool ends_step = turns.ends_step<F, TILES>(work.plan);
#pragma unroll
        for (int c = 0; c < CLASS_TILES; c++) {
            tile_sums gradient = {};
#pragma unroll
            for (int t = 0; t < TILES; t++)
                multiply<F>(gradient, tile_of_ones<F>(), shared.output_errors[t][c].by_class());
            add_scaled(b2[c], half_of(gradient, false), -work.rate / (float)work.batch / F::GAIN);
            step_b2[c] = ends_step ? b2[c] : step_b2[c];
        }
    }

    /* A lane whose row is of another step in the tile `sits_out`. */
    DEVICE void take_turn(logits &z, const row_target (&rows)[HALVES], bool sits_out) {
        row_target targets[HALVES];
#pragma unroll
        for (int h = 0; h < HALVES; h++)
            targets[h] = {rows[h].label, sits_out ? 0 : rows[h].weight};
        logits_ready<TILES>::wait();
        each_logit([&](int h, int c) {
            z[h][c] = sum_of<UNIT_WARPS>(&shared.logit_parts[warp * HALVES + h][c][0][lane_index()],
                                         WARP);
        });
        if (work.clusters > 1)
            add_other_clusters(z);
        each_logit([&](int h, int c) { add_scaled(z[h][c], step_b2[c], 1); });
        logits errors;
        softmax_errors(errors, z, targets);
        each_logit([&](uint32_t h, int c) {
            const uint32_t half = warp * HALVES + h;
            shared.output_errors[half / 2][c].store_half(half % 2, errors[h][c]);
        });
        errors_ready<TILES>::wait();
        update_b2();
    }

    /* All the turns of the tiles that start at slot `first`. */
    DEVICE void take_turns(uint32_t window, uint32_t first, uint32_t own_turn) {
        const window_brief<F> &brief = brief_of<F>(window);
        float4 *kept =
            work.logits_of<CLASS_TILES>((window * WINDOW + first) / QUARTER + warp * HALVES);
        row_target rows[HALVES];
#pragma unroll
        for (uint32_t h = 0; h < HALVES; h++)
            rows[h] = brief.slots[first + (warp * HALVES + h) * QUARTER + lane_row()];
        uint32_t turn = 0;
#pragma unroll 1
        do {
            logits z;
            take_turn(z, rows, turn != own_turn);
            if (cluster == 0 && turn == own_turn)
                each_logit([&](size_t h, int c) { kept[(h * CLASS_TILES + c) * WARP] = z[h][c]; });
        } while (TILES == 1 && ++turn < work.plan.group_steps);
    }

    DEVICE void run() {
        const uint32_t own_turn = TILES == 1 ? (warp * QUARTER + lane_row()) / work.batch : 0;
#pragma unroll
        for (int c = 0; c < CLASS_TILES; c++)
            step_b2[c] = b2[c] = load_b2(work.net.second, c * TILE);
        for (uint32_t window = 0; window < work.plan.windows; window++) {
            wait_for_brief<F>(window);
#pragma unroll 1
            for (uint32_t first = 0; first < WINDOW; first += TILES * TILE) {
                take_turns(window, first, own_turn);
                /* Every warp has been through a turn of this window, so has done with the last. */
                if (first == 0 && warp == 0 && lane_index() == 0)
                    fetch_brief<F>(work, window + BRIEF_STAGES<F> - 1);
                __syncwarp();
            }
        }
#pragma unroll
        for (int c = 0; c < CLASS_TILES; c++)
            if (cluster == 0 && warp == 0)
                store_b2(work.net.second, c * TILE, b2[c]);
    }
};
