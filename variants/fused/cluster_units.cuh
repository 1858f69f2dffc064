/* The serial block's unit warps. Each keeps, for 32 hidden units, their columns of W2 and the sums
 * of this window and the next, in registers. cluster_serial.cuh has the order of a turn. */
#pragma once

#include "cluster_shared.cuh"

/* In a SHARED tile there are several steps. */
template <class F, int TILES, bool SHARED, int CLASS_TILES> struct unit_warp {
    const cluster_work &work;
    serial_shared<F> &shared;
    uint32_t warp;
    bool has_wide_blocks; /* without them its units are all padding, and its sums stay zero */
    turn_counter turns = {};
    tile_sums w2[CLASS_TILES][UNIT_TILES] = {};        /* [class][unit] */
    operand<F> step_w2[CLASS_TILES][UNIT_TILES] = {};  /* as it was when the step began */
    tile_sums sums[2 * WINDOW_TILES][UNIT_TILES] = {}; /* [row][unit] */
    operand<F> errors[TILES][UNIT_TILES] = {};         /* [unit][row], of the latest tiles */

    template <class Visit> DEVICE void each_w2(Visit visit) {
#pragma unroll
        for (int c = 0; c < CLASS_TILES; c++)
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++)
                visit(c, u);
    }

    DEVICE w2_place<rows_are::classes> place_of(uint32_t c, uint32_t u) const {
        const bool exists = has_wide_blocks && c * TILE < work.net.class_room;
        return {work.net.second, c * TILE,
                exists ? work.first_unit_of(warp * UNIT_TILES + u) : work.net.units};
    }

    DEVICE void narrow_w2() {
        each_w2([&](int c, int u) { step_w2[c][u] = narrowed<F>(w2[c][u]); });
    }

    /* Adds to tile i's sums what the errors `of` do to them. */
    DEVICE void correct(int i, const operand<F> &effect, const operand<F> (&of)[UNIT_TILES]) {
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++)
            multiply<F>(sums[i][u], effect, of[u]);
    }

    DEVICE void add_wide_sums(uint32_t window, int i) {
        if (i % HALF_TILES == 0)
            mailbox_wait(&shared.sums_box[window % 2][i / HALF_TILES][warp], window / 2);
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++) {
            const auto &sent = shared.sums[window % 2][warp * UNIT_TILES + u][i];
            add_scaled(sums[i][u], {sent[0][lane_index()], sent[1][lane_index()]}, 1);
        }
    }

    DEVICE void expect_wide_sums(uint32_t window, int half) const {
        if (has_wide_blocks && lane_index() == 0 && window < work.plan.windows)
            mailbox_expect(&shared.sums_box[window % 2][half][warp],
                           UNIT_TILES * sizeof(window_sums) / 2);
        __syncwarp();
    }

    /* The turn before the one from `first` has corrected only that one. This does the rest. */
    DEVICE void catch_up(uint32_t window, int first) {
        const int shift = first == 0 ? WINDOW_TILES : 0;
        const window_brief<F> &brief = brief_of<F>(first == 0 ? window - 1 : window);
        if (first > 0 || window > 0) {
#pragma unroll
            for (int t = 0; t < TILES; t++)
#pragma unroll
                for (int i = 0; i < 2 * WINDOW_TILES; i++)
                    if (i >= first + TILES && i + shift < 2 * WINDOW_TILES)
                        correct(
                            i, load_operand<F>(brief.effects[first + shift - TILES + t][i + shift]),
                            errors[t]);
        }
#pragma unroll
        for (int t = 0; t < TILES; t++) {
            if ((first + t) % HALF_TILES == 0)
                expect_wide_sums(window + 2, (first + t) / HALF_TILES);
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++)
                errors[t][u] = {};
        }
        if (first == 0)
            wait_for_brief<F>(window);
    }

    DEVICE void forward(int first, operand<F> (&hidden)[TILES][UNIT_TILES]) const {
#pragma unroll
        for (int t = 0; t < TILES; t++) {
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++)
                hidden[t][u] = rectified<F>(sums[first + t][u]);
#pragma unroll
            for (int c = 0; c < CLASS_TILES; c++) {
                tile_sums z = {};
#pragma unroll
                for (int u = 0; u < UNIT_TILES; u++)
                    multiply<F>(z, hidden[t][u], step_w2[c][u]);
                shared.logit_parts[2 * t][c][warp][lane_index()] = half_of(z, false);
                shared.logit_parts[2 * t + 1][c][warp][lane_index()] = half_of(z, true);
            }
        }
    }

    /* `weights` and `hidden` are transposed. */
    DEVICE void hidden_errors(int t, const operand<F> (&weights)[CLASS_TILES][UNIT_TILES],
                              const operand<F> (&hidden)[UNIT_TILES],
                              operand<F> (&fresh)[UNIT_TILES]) {
        tile_sums found[UNIT_TILES] = {};
#pragma unroll
        for (int c = 0; c < CLASS_TILES; c++) {
            const operand<F> by_row = shared.output_errors[t][c].by_row();
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++)
                multiply<F>(found[u], weights[c][u], by_row);
        }
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++) {
            fresh[u] = through_relu<F>(found[u], hidden[u]);
            /* Steps that share a tile have errors only in their own rows. */
            errors[t][u] = operand_from<F>([&](int p) {
                const tile a = SHARED ? errors[t][u].pieces[p] : tile{}, b = fresh[u].pieces[p];
                return tile{a.x | b.x, a.y | b.y, a.z | b.z, a.w | b.w};
            });
        }
    }

    DEVICE void update_w2(const operand<F> (&hidden)[TILES][UNIT_TILES]) {
        const float step = -work.rate / (float)work.batch / F::GAIN;
#pragma unroll
        for (int c = 0; c < CLASS_TILES; c++) {
            tile_sums gradient[UNIT_TILES] = {};
#pragma unroll
            for (int t = 0; t < TILES; t++) {
                const operand<F> by_class = shared.output_errors[t][c].by_class();
#pragma unroll
                for (int u = 0; u < UNIT_TILES; u++)
                    multiply<F>(gradient[u], by_class, hidden[t][u]);
            }
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++)
                add_scaled(w2[c][u], gradient[u], step);
        }
    }

    /* Through memory, which takes far fewer instructions than transposed() does. */
    DEVICE void transpose(operand<F> (&weights)[CLASS_TILES][UNIT_TILES],
                          operand<F> (&hidden)[TILES][UNIT_TILES]) {
        auto each_piece = [&](auto visit) {
#pragma unroll
            for (int i = 0; i < UNIT_TILES * F::PIECES; i++) {
                const int u = i / F::PIECES, p = i % F::PIECES;
#pragma unroll
                for (int c = 0; c < CLASS_TILES; c++)
                    visit(shared.transposing[warp][u].w2[c][p], step_w2[c][u].pieces[p],
                          weights[c][u].pieces[p]);
#pragma unroll
                for (int t = 0; t < TILES; t++)
                    visit(shared.transposing[warp][u].hidden[t][p], hidden[t][u].pieces[p],
                          hidden[t][u].pieces[p]);
            }
        };
        each_piece([](auto &through, tile &from, tile &) { through.store(from); });
        __syncwarp();
        each_piece([](auto &through, tile &, tile &to) { to = through.load_transposed(); });
    }

    DEVICE void take_turn(uint32_t window, int first, bool is_first,
                          operand<F> (&next)[TILES][TILES]) {
        operand<F> hidden[TILES][UNIT_TILES], weights[CLASS_TILES][UNIT_TILES], fresh[UNIT_TILES];
        forward(first, hidden);
        logits_ready<TILES>::wait();
        keep_order();
        if (is_first)
            catch_up(window, first);
        const auto &effects = brief_of<F>(window).effects;
        const operand<F> own_effect =
            SHARED ? load_operand<F>(effects[first][first]) : operand<F>{};
        transpose(weights, hidden);
#pragma unroll
        for (int t = 0; t < TILES; t++)
#pragma unroll
            for (int i = 0; i < TILES; i++)
                next[t][i] = load_operand<F>(effects[first + t][first + TILES + i]);
        keep_order();
        errors_ready<TILES>::wait();
#pragma unroll
        for (int t = 0; t < TILES; t++)
            hidden_errors(t, weights, hidden[t], fresh);
        update_w2(hidden);
        if (SHARED)
            correct(first, own_effect, fresh);
        if (SHARED || TURNS_END_STEPS<F, TILES>)
            narrow_w2();
    }

    DEVICE void send_errors(uint32_t window, int first) const {
        wide_shared<F> &wide = shared_memory<wide_shared<F>>();
#pragma unroll
        for (int t = 0; t < TILES; t++)
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++)
#pragma unroll
                for (int p = 0; p < F::PIECES; p++)
                    mailbox_send(warp * UNIT_TILES + u, &wide.errors_box[window % 2],
                                 &wide.errors[window % 2][first + t][p][lane_index()],
                                 errors[t][u].pieces[p]);
    }

    /* All the turns of the tiles from `first`. */
    DEVICE void take_turns(uint32_t window, int first) {
        if (has_wide_blocks)
#pragma unroll
            for (int t = 0; t < TILES; t++)
                add_wide_sums(window, first + t);
        operand<F> next[TILES][TILES];
        uint32_t turn = 0;
#pragma unroll 1
        do
            take_turn(window, first, turn == 0, next);
        while (SHARED && ++turn < work.plan.group_steps);
        if (turns.ends_step<F, TILES>(work.plan)) {
#pragma unroll
            for (int t = 0; t < TILES; t++)
#pragma unroll
                for (int i = 0; i < TILES; i++)
                    correct(first + TILES + i, next[t][i], errors[t]);
            if (!SHARED && !TURNS_END_STEPS<F, TILES>)
                narrow_w2();
        }
        if (has_wide_blocks)
            send_errors(window, first);
    }

    DEVICE void run() {
        each_w2([&](int c, int u) { w2[c][u] = place_of(c, u).load(); });
        narrow_w2();
        for (int i = 0; i < 4; i++)
            expect_wide_sums(i / 2, i % 2);
        for (uint32_t window = 0; window < work.plan.windows; window++) {
#pragma unroll
            for (int first = 0; first < WINDOW_TILES; first += TILES)
                take_turns(window, first);
#pragma unroll
            for (int i = 0; i < WINDOW_TILES; i++)
#pragma unroll
                for (int u = 0; u < UNIT_TILES; u++) {
                    sums[i][u] = sums[WINDOW_TILES + i][u];
                    sums[WINDOW_TILES + i][u] = {};
                }
        }
        each_w2([&](int c, int u) { place_of(c, u).store(w2[c][u]); });
    }
};
