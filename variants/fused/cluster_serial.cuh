/* The serial block: all that one step must finish before the next can start.
 *
 * A unit warp keeps, for 32 hidden units, their columns of W2 and the window's sums in registers.
 * A softmax warp has 8 of a step's rows, with 4 classes in each lane, and keeps b2. In a step:
 *
 *   unit warps      relu, and their units' parts of the logits       -> logits_ready
 *   softmax warps   add the parts, and make the output errors        -> errors_ready
 *   unit warps      hidden errors, their effect on the later rows' sums, and W2's update
 *
 * The latency of that chain bounds it. A turn is the TILES tiles that go through it together. */
#pragma once

#include "cluster_shared.cuh"

template <int TILES> using logits_ready = warp_barrier<1, UNIT_WARPS + 2 * TILES>;
template <int TILES> using errors_ready = warp_barrier<2, UNIT_WARPS + 2 * TILES>;

DEVICE static void fetch_brief(const cluster_work &work, uint32_t window) {
    serial_shared &shared = shared_memory<serial_shared>();
    if (window < work.plan.windows)
        mailbox_fetch(&shared.briefs_box[window % STAGES], &shared.briefs[window % STAGES],
                      &work.buffers.briefs[window], sizeof(window_brief));
}

DEVICE static const window_brief &wait_for_brief(uint32_t window) {
    serial_shared &shared = shared_memory<serial_shared>();
    mailbox_wait(&shared.briefs_box[window % STAGES], window / STAGES);
    return shared.briefs[window % STAGES];
}

DEVICE static void serial_set_up() {
    serial_shared &shared = shared_memory<serial_shared>();
    if (threadIdx.x < STAGES)
        mailbox_create(&shared.briefs_box[threadIdx.x]);
    if (threadIdx.x < 2 * UNIT_WARPS)
        mailbox_create(&shared.sums_box[threadIdx.x % 2][threadIdx.x / 2]);
}

/* A second layer's weights, and their gradient over the turns that a step has had so far. */
struct descending {
    tile_sums weights, gradient;

    /* A step of more than one turn must not see its own update. */
    template <int TILES> DEVICE void end_turn(float step, bool ends_step) {
        if (TILES < WINDOW_TILES || ends_step) {
            add_scaled(weights, gradient, step);
            gradient = {};
        }
    }
};

template <class F, int TILES> struct unit_warp {
    const cluster_work &work;
    serial_shared &shared;
    uint32_t warp;
    bool has_wide_blocks; /* without them its units are all padding, and its sums stay zero */
    float step;
    descending w2[UNIT_TILES];                /* [class][unit] */
    tile_sums sums[WINDOW_TILES][UNIT_TILES]; /* [row][unit] */
    tile errors[WINDOW_TILES][UNIT_TILES];    /* [unit][row] */

    /* Calls visit(register, master) for the lane's weights of W2. */
    template <class Visit> DEVICE void visit_w2(Visit visit) {
        const layer &second = work.net.second;
        auto one = [&](float &own, uint32_t class_index, uint32_t unit) {
            if (unit < second.inputs)
                visit(own, second.weights[class_index * second.stride + unit]);
        };
#pragma unroll
        for (uint32_t i = 0; i < 2 * UNIT_TILES; i++) {
            float4 &own = i % 2 ? w2[i / 2].weights.right : w2[i / 2].weights.left;
            const uint32_t unit = warp * UNIT_TILES * TILE + i * QUARTER + 2 * lane_pair();
            one(own.x, lane_row(), unit);
            one(own.y, lane_row(), unit + 1);
            one(own.z, lane_row() + QUARTER, unit);
            one(own.w, lane_row() + QUARTER, unit + 1);
        }
    }

    /* Adds to tile i's sums what the errors `of` do to them. */
    DEVICE void correct(int i, tile effect, const tile (&of)[UNIT_TILES]) {
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++)
            tile_multiply<F>(sums[i][u], effect, of[u]);
    }

    /* The wide blocks' sums lack the last window's update, whose errors are still in registers. */
    DEVICE void start_window(uint32_t window, const window_brief &brief) {
        mailbox *box = &shared.sums_box[window % 2][warp];
        if (has_wide_blocks && lane_index() == 0)
            mailbox_expect(box, UNIT_TILES * sizeof(window_sums));
        __syncwarp();
#pragma unroll
        for (int i = 0; i < WINDOW_TILES * UNIT_TILES; i++)
            sums[i / UNIT_TILES][i % UNIT_TILES] = {};
        if (work.ends_step(window - 1))
#pragma unroll
            for (int j = 0; j < WINDOW_TILES; j++)
#pragma unroll
                for (int i = 0; i < WINDOW_TILES; i++)
                    correct(i, brief.effects[i][j][lane_index()], errors[j]);
        if (has_wide_blocks)
            mailbox_wait(box, window / 2);
#pragma unroll
        for (int i = 0; i < WINDOW_TILES; i++)
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++) {
                const auto &sent = shared.sums[window % 2][warp * UNIT_TILES + u][i];
                if (has_wide_blocks)
                    add_scaled(sums[i][u], {sent[0][lane_index()], sent[1][lane_index()]}, 1);
                errors[i][u] = {};
            }
    }

    DEVICE void forward(int first, const tile (&weights)[UNIT_TILES],
                        tile (&hidden)[TILES][UNIT_TILES]) const {
#pragma unroll
        for (int t = 0; t < TILES; t++) {
            tile_sums z = {};
#pragma unroll
            for (int u = 0; u < UNIT_TILES; u++) {
                hidden[t][u] = tile_relu<F>(sums[first + t][u]);
                tile_multiply<F>(z, hidden[t][u], weights[u]);
            }
            auto *parts = &shared.logit_parts[2 * (size_t)t];
            parts[0][warp][lane_index()] = {z.left.x, z.left.y, z.right.x, z.right.y};
            parts[1][warp][lane_index()] = {z.left.z, z.left.w, z.right.z, z.right.w};
        }
    }

    /* For tile i, which is tile t of the turn. `weights` and `hidden` are transposed. */
    DEVICE void backward(int i, int t, tile own_effect, const tile (&weights)[UNIT_TILES],
                         const tile (&hidden)[UNIT_TILES]) {
        const tile by_row = shared.output_errors[t].load();
        const tile by_class = shared.output_errors[t].load_transposed();
        tile fresh[UNIT_TILES];
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++) {
            tile_sums sum = {};
            tile_multiply<F>(sum, weights[u], by_row);
            const tile d = tile_narrow<F>(sum), h = hidden[u], before = errors[i][u];
            fresh[u] = {d.x & pair_positive_mask(h.x), d.y & pair_positive_mask(h.y),
                        d.z & pair_positive_mask(h.z), d.w & pair_positive_mask(h.w)};
            /* Steps that share a tile have errors only in their own rows. */
            errors[i][u] = {before.x | fresh[u].x, before.y | fresh[u].y, before.z | fresh[u].z,
                            before.w | fresh[u].w};
        }
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++)
            tile_multiply<F>(w2[u].gradient, by_class, hidden[u]);
        if (TILES == 1)
            correct(i, own_effect, fresh);
    }

    /* It is done while the softmax warps work, and through memory so that the compiler keeps it so.
     */
    DEVICE void transpose(tile (&weights)[UNIT_TILES], tile (&hidden)[TILES][UNIT_TILES]) const {
        auto &through = shared.transposing[warp];
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++) {
            through[u].w2.store(weights[u]);
#pragma unroll
            for (int t = 0; t < TILES; t++)
                through[u].hidden[t].store(hidden[t][u]);
        }
        __syncwarp();
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++) {
            weights[u] = through[u].w2.load_transposed();
#pragma unroll
            for (int t = 0; t < TILES; t++)
                hidden[t][u] = through[u].hidden[t].load_transposed();
        }
    }

    DEVICE void take_turn(int first, tile own_effect, bool ends_step) {
        tile weights[UNIT_TILES], hidden[TILES][UNIT_TILES];
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++)
            weights[u] = tile_narrow<F>(w2[u].weights);
        forward(first, weights, hidden);
        logits_ready<TILES>::wait();
        transpose(weights, hidden);
        errors_ready<TILES>::wait();
#pragma unroll
        for (int t = 0; t < TILES; t++)
            backward(first + t, t, own_effect, weights, hidden[t]);
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++)
            w2[u].template end_turn<TILES>(step, ends_step);
    }

    DEVICE void send_errors(uint32_t window, int i) const {
        wide_shared &wide = shared_memory<wide_shared>();
#pragma unroll
        for (int u = 0; u < UNIT_TILES; u++)
            mailbox_send(warp * UNIT_TILES + u, &wide.errors_box[window % 2],
                         &wide.errors[window % 2][i][lane_index()], errors[i][u]);
    }

    /* All the turns of the tiles from `first`, and their effect on the rest of the window. */
    DEVICE void take_turns(uint32_t window, const window_brief &brief, int first) {
        tile effects[WINDOW_TILES][TILES] = {};
#pragma unroll
        for (int i = 0; i < WINDOW_TILES; i++)
#pragma unroll
            for (int t = 0; t < TILES; t++)
                if (i >= first + TILES || (TILES == 1 && i == first))
                    effects[i][t] = brief.effects[i][WINDOW_TILES + first + t][lane_index()];
        uint32_t turn = 0;
#pragma unroll 1
        do
            take_turn(first, effects[first][0], work.ends_step(window));
        while (TILES == 1 && ++turn < work.plan.group_steps);
#pragma unroll
        for (int t = 0; t < TILES; t++) {
#pragma unroll
            for (int i = 0; i < WINDOW_TILES; i++)
                if (i >= first + TILES)
                    correct(i, effects[i][t], errors[first + t]);
            if (has_wide_blocks)
                send_errors(window, first + t);
        }
    }

    DEVICE void run() {
        visit_w2([](float &own, float &master) { own = master; });
        for (uint32_t window = 0; window < work.plan.windows; window++) {
            const window_brief &brief = wait_for_brief(window);
            start_window(window, brief);
#pragma unroll
            for (int first = 0; first < WINDOW_TILES; first += TILES)
                take_turns(window, brief, first);
        }
        visit_w2([](float &own, float &master) { master = own; });
    }
};

/* Combines the four lanes of a row. Three shuffles at once take less time than two in turn. */
template <class Combine> DEVICE static float across_row(float4 own, Combine combine) {
    const float value = combine(combine(own.x, own.y), combine(own.z, own.w));
    auto other = [&](int distance) { return __shfl_xor_sync(ALL_LANES, value, distance); };
    return combine(combine(value, other(1)), combine(other(2), other(3)));
}

template <class F, int TILES> struct softmax_warp {
    const cluster_work &work;
    serial_shared &shared;
    uint32_t warp;
    float step;
    descending b2; /* [any row][class], and minus infinity where there is no class */

    /* Calls visit(register, class) for the lane's biases. */
    template <class Visit> DEVICE void visit_b2(Visit visit) {
        const uint32_t first = 2 * lane_pair();
        visit(b2.weights.left.x, first);
        visit(b2.weights.left.y, first + 1);
        visit(b2.weights.right.x, first + QUARTER);
        visit(b2.weights.right.y, first + QUARTER + 1);
    }

    DEVICE float &master(uint32_t class_index) const {
        const layer &second = work.net.second;
        return second.weights[class_index * second.stride + second.inputs];
    }

    /* Returns the lane's logits. */
    DEVICE float4 take_turn(uint32_t label, float weight, bool ends_step) {
        auto target = [&](uint32_t c) { return label == c + 2 * lane_pair() ? weight : 0; };
        const float4 targets = {target(0), target(1), target(QUARTER), target(QUARTER + 1)};
        float4 z = {b2.weights.left.x, b2.weights.left.y, b2.weights.right.x, b2.weights.right.y};
        logits_ready<TILES>::wait();
        add_scaled(z, sum_of<UNIT_WARPS>(&shared.logit_parts[warp][0][lane_index()], WARP), 1);
        const float most = across_row(z, [](float a, float b) { return fmaxf(a, b); });
        auto power = [&](float logit) { return fast_exp2((logit - most) * (float)M_LOG2E); };
        const float4 p = {power(z.x), power(z.y), power(z.z), power(z.w)};
        const float scale =
            weight * fast_reciprocal(across_row(p, [](float a, float b) { return a + b; }));
        auto *quarters = &shared.output_errors[warp / 2].quarters[warp % 2 ? 2 : 0];
        quarters[0][lane_index()] = F::pair(p.x * scale - targets.x, p.y * scale - targets.y);
        quarters[1][lane_index()] = F::pair(p.z * scale - targets.z, p.w * scale - targets.w);
        errors_ready<TILES>::wait();
        const uint32_t ones = F::pair(1, 1);
#pragma unroll
        for (int t = 0; t < TILES; t++)
            tile_multiply<F>(b2.gradient, {ones, ones, ones, ones},
                             shared.output_errors[t].load_transposed());
        b2.end_turn<TILES>(step, ends_step);
        return z;
    }

    /* All the turns of the tiles that start at slot `first`. */
    DEVICE void take_turns(uint32_t window, const window_brief &brief, uint32_t first,
                           uint32_t own_turn) {
        const uint32_t slot = first + warp * QUARTER + lane_row();
        const uint32_t turns = TILES == 1 ? work.plan.group_steps : 1;
        const slot_brief row = brief.slots[slot];
        float2 *logits = (float2 *)&work.buffers.logits[((size_t)window * WINDOW + slot) * TILE];
#pragma unroll 1
        for (uint32_t turn = 0; turn < turns; turn++) {
            const float4 z =
                take_turn(row.label, turn == own_turn ? row.weight : 0, work.ends_step(window));
            if (turn == own_turn) {
                logits[lane_pair()] = {z.x, z.y};
                logits[lane_pair() + QUARTER / 2] = {z.z, z.w};
            }
        }
    }

    DEVICE void run() {
        const uint32_t classes = work.net.second.outputs;
        const uint32_t own_turn = TILES == 1 ? (warp * QUARTER + lane_row()) / work.batch : 0;
        visit_b2([&](float &own, uint32_t c) { own = c < classes ? master(c) : -INFINITY; });
        for (uint32_t window = 0; window < work.plan.windows; window++) {
            const window_brief &brief = wait_for_brief(window);
#pragma unroll 1
            for (uint32_t first = 0; first < WINDOW; first += TILES * TILE)
                take_turns(window, brief, first, own_turn);
            /* Every warp has been through a turn of this window, so has done with the last. */
            if (threadIdx.x == 0)
                fetch_brief(work, window + STAGES - 1);
            __syncwarp();
        }
        visit_b2([&](float &own, uint32_t c) {
            if (threadIdx.x < 4 && c < classes)
                master(c) = own;
        });
    }
};

template <class F, int TILES>
DEVICE static void serial_run(const cluster_work &work, uint32_t wide_blocks) {
    serial_shared &shared = shared_memory<serial_shared>();
    const uint32_t warp = warp_index();
    const float step = -work.rate / (float)work.batch / F::GAIN;
    if (threadIdx.x == 0)
        for (uint32_t window = 0; window < STAGES - 1; window++)
            fetch_brief(work, window);
    __syncwarp();
    const bool has_wide_blocks =
        wide_blocks == WIDE_BLOCKS || (warp - SOFTMAX_WARPS) * UNIT_TILES < wide_blocks;
    if (warp >= SOFTMAX_WARPS)
        unit_warp<F, TILES>{work, shared, warp - SOFTMAX_WARPS, has_wide_blocks, step, {}, {}, {}}
            .run();
    else if (warp < 2 * TILES)
        softmax_warp<F, TILES>{work, shared, warp, step, {}}.run();
}
