/* Phase 3 of the grid path: both layers' gradients, and the update.
 *
 * A worker takes 32 units, by SLABS slabs of W1 or by 16 classes of W2. Those behind it share the
 * tiles of rows with it, and take DEPTH at once. A thread has the same master weights in every
 * step, and sends them on to the next. The wait for the errors bounds it. */
#pragma once

#include "grid_block.cuh"

template <class F>
DEVICE static void send_w1(const network &net, const parcels &to, uint32_t unit_tile,
                           uint32_t chunk, const tile_sums &w) {
    send(operand_at<F>(to.w1, unit_tile * 2 * slabs_of(net) + chunk),
         narrowed<F>(scaled(w, F::W1_GAIN)));
}

template <class F>
DEVICE static void send_w2(const network &net, const parcels &to, uint32_t class_tile,
                           uint32_t unit_tile, const tile_sums &w) {
    send(operand_at<F>(to.w2, class_tile * (net.units / TILE) + unit_tile), narrowed<F>(w));
}

template <class F> struct update_task {
    const grid_step &step;
    const parcels &next;
    crew<F> own;
    uint32_t first_unit_tile; /* the block's */
    float scale;              /* minus the rate over the rows */

    /* Of the worker's two tiles of units, in each row tile from `first`. */
    DEVICE auto addresses(uint4 *by_unit, uint32_t first, int piece) const {
        const uint32_t index = step.index_of(first_unit_tile + 2 * own.column(), first);
        const uint4 *start = opaque(operand_at<F>(by_unit, index) + piece * WARP);
        return [=](size_t i) { return start + i * F::PIECES * WARP; };
    }

    /* sums[2 chunk + unit tile] */
    template <int SLABS, int DEPTH>
    DEVICE void w1_gradient(tile_sums (&sums)[4 * SLABS], uint32_t first, uint32_t count,
                            uint32_t first_slab) const {
        constexpr int PIECES =
            SLABS * DEPTH <= 2 ? F::PIECES : 1; /* that there is room for at once */
        const uint32_t slabs = slabs_of(step.net),
                       own_pixels = (first * slabs + first_slab) * WARP + lane_index();
        auto exists = [&](uint32_t d) { return d == 0 || d < count; };
        uint4 x[DEPTH * SLABS] = {};
#pragma unroll
        for (uint32_t d = 0; d < DEPTH; d++) {
            const uint4 *pixels = *step.rows.pixels + (own_pixels + d * slabs * WARP);
#pragma unroll
            for (size_t s = 0; s < SLABS; s++) /* past the last slab, the sums are not used */
                if (exists(d))
                    x[(size_t)d * SLABS + s] = pixels[s * WARP];
        }
#pragma unroll 1
        for (int piece = F::PIECES - PIECES; piece >= 0; piece -= PIECES) {
            const auto address = addresses(step.now.hidden_errors, first, piece);
            pieces_of<PIECES> errors[2 * DEPTH];
            request(errors, address, [&](uint32_t i) { return exists(i / 2); });
#pragma unroll
            for (int i = 0; i < DEPTH * SLABS; i++)
                if (piece == F::PIECES - PIECES && exists(i / SLABS))
                    x[i] = middle_swapped(tile_transposed(x[i]));
            complete(errors, address);
#pragma unroll
            for (int d = 0; d < DEPTH; d++)
                if (DEPTH <= 2 || exists(d))
#pragma unroll
                    for (int i = 0; i < 4 * SLABS; i++)
                        multiply<F>(sums[i], errors[2 * d + i % 2],
                                    transposed_chunk_of(x[d * SLABS + i / 4], i / 2 % 2));
        }
    }

    template <int SLABS, int DEPTH> DEVICE void update_w1(uint32_t first_slab) const {
        constexpr uint32_t TILES = 4 * SLABS, MOST_OWN = SLABS == 1 ? 1 : MOST_ABREAST;
        auto each_own = [&](auto visit) {
#pragma unroll
            for (uint32_t k = 0; k < MOST_OWN; k++) {
                const uint32_t item = step.worker + k * WORKERS, column = item / TILES,
                               i = item % TILES;
                const uint32_t chunk = 2 * first_slab + i / 2;
                if (column < own.abreast && chunk < 2 * slabs_of(step.net))
                    visit(k, column, i, first_unit_tile + 2 * column + i % 2, chunk);
            }
        };
        tile_sums sums[TILES] = {}, masters[MOST_OWN] = {};
        auto load_masters = [&] {
            each_own([&](uint32_t k, uint32_t, uint32_t, uint32_t unit_tile, uint32_t chunk) {
                masters[k] = w1_place(step.net, unit_tile * TILE, chunk).load();
            });
        };
        if (SLABS == 1) /* more would not leave room for the gradient */
            load_masters();
        own.share_out(step.rows.tiles(), DEPTH, [&](uint32_t first, uint32_t count) {
            w1_gradient<SLABS, DEPTH>(sums, first, count, first_slab);
        });
        own.hand_in(sums);
        if (SLABS > 1)
            load_masters();
        workers_meet::wait();
        each_own([&](uint32_t k, uint32_t column, uint32_t i, uint32_t unit_tile, uint32_t chunk) {
            add_scaled(masters[k], own.total(column, i), scale * F::TO_GRADIENT);
            send_w1<F>(step.net, next, unit_tile, chunk, masters[k]);
            w1_place(step.net, unit_tile * TILE, chunk).store(masters[k]);
        });
    }

    /* The two tiles of units, then b2's. */
    template <int DEPTH>
    DEVICE void w2_gradient(tile_sums (&sums)[3], uint32_t first, uint32_t count,
                            uint32_t class_tile) const {
        const auto hidden_at = addresses(step.now.hidden, first, 0);
        const uint4 *start = opaque(
            operand_at<F>(step.now.output_errors, class_tile * step.buffers.row_tiles + first));
        auto errors_at = [&](size_t d) { return start + d * F::PIECES * WARP; };
        operand<F> hidden[2 * DEPTH], errors[DEPTH];
        request(hidden, hidden_at, [&](uint32_t i) { return i / 2 < count; });
        request(errors, errors_at, [&](uint32_t d) { return d < count; });
        complete(hidden, hidden_at);
        complete(errors, errors_at);
#pragma unroll
        for (uint32_t d = 0; d < DEPTH; d++) {
            if (DEPTH > 2 && d >= count)
                break;
            const operand<F> by_class = operand_from<F>(
                [&](int p) { return tile_transposed(middle_swapped(errors[d].pieces[p])); });
            multiply<F>(sums[0], hidden[2 * d], by_class);
            multiply<F>(sums[1], hidden[2 * d + 1], by_class);
            multiply<F>(sums[2], tile_of_ones<F>(), by_class);
        }
    }

    template <int DEPTH> DEVICE void update_w2(uint32_t class_tile) const {
        const layer &second = step.net.second;
        const uint32_t unit_tile = first_unit_tile + step.worker;
        const w2_place<rows_are::units> place = {second, class_tile * TILE, unit_tile * TILE};
        const bool has_w2 = step.worker < 2 * own.abreast;
        const bool has_b2 = first_unit_tile == 0 && step.worker == WORKERS - 1;
        tile_sums w2 = has_w2 ? place.load() : tile_sums{}, sums[3] = {};
        float4 b2 = has_b2 ? load_b2(second, class_tile * TILE) : float4{};
        own.share_out(step.rows.tiles(), DEPTH, [&](uint32_t first, uint32_t count) {
            w2_gradient<DEPTH>(sums, first, count, class_tile);
        });
        own.hand_in(sums);
        workers_meet::wait();
        if (has_w2) {
            add_scaled(w2, own.total(step.worker / 2, step.worker % 2), scale / F::GAIN);
            send_w2<F>(step.net, next, class_tile, unit_tile, w2);
            place.store(w2);
        }
        if (has_b2) {
            add_scaled(b2, half_of(own.total(0, 2), false), scale / F::GAIN);
            send(&next.b2[class_tile * WARP + lane_index()], b2);
            store_b2(second, class_tile * TILE, b2);
        }
    }
};

/* W2's tasks need only the output errors, which are sent first. So w2_first counts the tasks down
 * from the last block, where they do not wait behind one of W1's. */
template <class F, int SLABS, int DEPTH>
DEVICE static void grid_update(const grid_step &step, const grid_tasks &tasks, const parcels &next,
                               float scale) {
    constexpr int W2_DEPTH =
        F::PIECES > 1 && DEPTH > 2 ? 2 : DEPTH; /* NOLINT(bugprone-branch-clone) */
    const uint32_t abreast = SLABS == 1 ? 1 : tasks.update_abreast;
    const uint32_t across = step.net.units / SLAB >> abreast / 2;
    const uint32_t w1_groups = divide_up<uint32_t>(slabs_of(step.net), SLABS);
    const uint32_t all = across * (w1_groups + step.class_tiles());
    for (uint32_t place = tasks.w2_first ? gridDim.x - 1 - blockIdx.x : blockIdx.x; place < all;
         place += gridDim.x) {
        const uint32_t number = tasks.w2_first ? all - 1 - place : place, group = number / across;
        const update_task<F> task = {
            step, next, {step.worker, abreast}, number % across * 2 * abreast, scale};
        if (group < w1_groups)
            task.template update_w1<SLABS, DEPTH>(group * SLABS);
        else
            task.template update_w2<W2_DEPTH>(group - w1_groups);
        workers_meet::wait();
    }
}
