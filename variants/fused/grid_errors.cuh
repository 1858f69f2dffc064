/* Phase 2 of the grid path: logits, softmax, and both layers' errors.
 *
 * A block takes a tile of rows. Its workers take turns at the tiles of units, and the first two
 * each take the softmax of 8 rows. A worker holds a patch of W2, of CLASSES x UNITS tiles, and
 * loads it twice only if it has more than one. The phase is one chain, and its latency bounds it.
 */
#pragma once

#include "grid_block.cuh"

template <class F, int CLASSES, int UNITS> struct errors_task {
    const grid_step &step;
    uint32_t row_tile;
    operand<F> w2[CLASSES * UNITS] = {}, hidden[UNITS] = {};
    float4 z[1][CLASSES] = {};

    DEVICE static grid_shared<F> &shared() {
        return shared_memory<grid_shared<F>>();
    }

    DEVICE bool takes_softmax() const {
        return step.worker < 2;
    }

    DEVICE bool has_all_classes() const {
        return CLASSES == 1 || step.class_tiles() <= CLASSES;
    }

    /* From one of a worker's tiles of units to its next, in the hidden layer. */
    DEVICE uint32_t turn_vectors() const {
        return step.index_of(WORKERS, 0) * F::PIECES * WARP;
    }

    /* Calls between() once W2 is there, which is well before the hidden layer. */
    template <class Between>
    DEVICE void load_patch(uint32_t first_class_tile, uint32_t first_unit_tile, Between between) {
        const uint32_t units = step.unit_tiles();
        auto has_unit = [&](uint32_t i) {
            return UNITS == 1 || first_unit_tile + i % UNITS * WORKERS < units;
        };
        const uint4 *of_w2 = operand_at<F>(step.now.w2, first_class_tile * units + first_unit_tile);
        const uint4 *of_hidden =
            operand_at<F>(step.now.hidden, step.index_of(first_unit_tile, row_tile));
        constexpr uint32_t APART = F::PIECES * WARP;
        auto w2_at = [&](uint32_t i) {
            const uint32_t offset = (i / UNITS * units + i % UNITS * WORKERS) * APART;
            return of_w2 + offset;
        };
        auto hidden_at = [&](uint32_t i) { return of_hidden + i * turn_vectors(); };
        request(w2, w2_at, [&](uint32_t i) {
            return has_unit(i) &&
                   (CLASSES == 1 || first_class_tile + i / UNITS < step.class_tiles());
        });
        request(hidden, hidden_at, has_unit);
        complete(w2, w2_at);
        between();
        complete(hidden, hidden_at);
    }

    /* Leaves them in the z of the workers that take the softmax. */
    DEVICE void find_logits(uint32_t first_class_tile) {
        auto has_class = [&](uint32_t c) { return first_class_tile + c < step.class_tiles(); };
        auto b2_at = [&](size_t c) {
            return step.now.b2 + (first_class_tile + c) * WARP + lane_index();
        };
        pieces_of<1> b2[CLASSES];
        request(b2, b2_at, [&](uint32_t c) { return takes_softmax() && has_class(c); });
        tile_sums own[CLASSES] = {};
#pragma unroll 1
        for (uint32_t first = step.worker; first < step.unit_tiles(); first += UNITS * WORKERS) {
            operand<F> by_class[CLASSES * UNITS];
            load_patch(first_class_tile, first, [&] {
                complete(b2, b2_at);
#pragma unroll
                for (int i = 0; i < CLASSES * UNITS; i++)
                    by_class[i] = transposed<F>(w2[i]);
            });
#pragma unroll
            for (int u = 0; u < UNITS; u++) {
                const operand<F> by_row = transposed<F>(hidden[u]);
#pragma unroll
                for (int c = 0; c < CLASSES; c++)
                    multiply<F>(own[c], by_row, by_class[c * UNITS + u]);
            }
        }
#pragma unroll
        for (int i = 0; i < 2 * CLASSES; i++)
            shared().parts[step.worker][i / 2][i % 2][lane_index()] = half_of(own[i / 2], i % 2);
        workers_meet::wait();
        if (!takes_softmax())
            return;
#pragma unroll
        for (int c = 0; c < CLASSES; c++) {
            z[0][c] =
                sum_of<WORKERS>(&shared().parts[0][c][step.worker][lane_index()], PARTS_APART);
            add_scaled(z[0][c], as_floats(b2[c].pieces[0]), 1);
            z[0][c] = has_class(c) ? z[0][c] : float4{-INFINITY, -INFINITY, -INFINITY, -INFINITY};
        }
    }

    DEVICE uint4 *output_errors_at(uint32_t class_tile) const {
        return operand_at<F>(step.now.output_errors,
                             class_tile * step.buffers.row_tiles + row_tile);
    }

    DEVICE void send_output_errors(uint32_t class_tile, float4 errors) const {
#pragma unroll
        for (size_t p = 0; p < F::PIECES; p++)
            store_relaxed(
                (uint2 *)(output_errors_at(class_tile) + p * WARP) + step.worker,
                uint2{take_piece<F>(errors.x, errors.y), take_piece<F>(errors.z, errors.w)});
    }

    DEVICE void softmax_in_registers(row_target target) {
        find_logits(0);
        if (takes_softmax()) {
            float4 errors[1][CLASSES];
            softmax_errors(errors, z, {target});
#pragma unroll
            for (uint32_t c = 0; c < CLASSES; c++) {
                shared().output_errors[c].store_half(step.worker, errors[0][c]);
                if (CLASSES == 1 || c < step.class_tiles())
                    send_output_errors(c, errors[0][c]);
            }
        }
        workers_meet::wait();
    }

    DEVICE void softmax_in_memory(row_target target, tally &sums) {
        float4 *kept = &step.buffers.logits[(size_t)blockIdx.x * step.class_tiles() * 2 * WARP +
                                            threadIdx.x % (2 * WARP)];
        row_score score = {target.label};
        for (uint32_t first = 0; first < step.class_tiles(); first += CLASSES) {
            find_logits(first);
#pragma unroll
            for (size_t c = 0; c < CLASSES; c++)
                if (takes_softmax() && first + c < step.class_tiles())
                    score.see(kept[(first + c) * 2 * WARP] = z[0][c], (first + c) * TILE);
            workers_meet::wait();
        }
        if (!takes_softmax())
            return;
        score.finish(sums);
        for (size_t c = 0; c < step.class_tiles(); c++)
            send_output_errors(c, errors_of(powers_of(kept[c * 2 * WARP], score.most), score.sum,
                                            c * TILE, target));
    }

    DEVICE void load_output_errors(operand<F> (&errors)[CLASSES], uint32_t first) const {
        if (has_all_classes()) {
#pragma unroll
            for (int c = 0; c < CLASSES; c++)
                errors[c] = shared().output_errors[c].by_row();
            return;
        }
        receive(
            errors, [&](uint32_t c) { return output_errors_at(first + c); },
            [&](uint32_t c) { return first + c < step.class_tiles(); });
#pragma unroll
        for (int c = 0; c < CLASSES; c++)
            errors[c] = operand_from<F>([&](int p) { return middle_swapped(errors[c].pieces[p]); });
    }

    DEVICE void send_hidden_errors() {
        const uint32_t units = step.unit_tiles();
#pragma unroll 1
        for (uint32_t first = step.worker; first < units; first += UNITS * WORKERS) {
            tile_sums found[UNITS] = {};
            uint32_t first_class_tile = 0;
#pragma unroll 1
            do {
                if (!has_all_classes() || units > UNITS * WORKERS)
                    load_patch(first_class_tile, first, [] {});
                operand<F> errors[CLASSES];
                load_output_errors(errors, first_class_tile);
#pragma unroll
                for (int i = 0; i < CLASSES * UNITS; i++)
                    multiply<F>(found[i % UNITS], w2[i], errors[i / UNITS]);
            } while (CLASSES > 1 && (first_class_tile += CLASSES) < step.class_tiles());
            uint4 *to = operand_at<F>(step.now.hidden_errors, step.index_of(first, row_tile));
#pragma unroll
            for (uint32_t u = 0; u < UNITS; u++)
                if (UNITS == 1 || first + u * WORKERS < units)
                    send(to + u * turn_vectors(), through_relu<F>(found[u], hidden[u]));
        }
    }

    DEVICE void run(const uint32_t *labels, tally &sums) {
        const uint32_t row = row_tile * TILE + step.worker * QUARTER + lane_row();
        const bool has_row = takes_softmax() && row < step.rows.count;
        const row_target target =
            has_row ? row_target{labels[row], F::GAIN} : row_target{NO_ROW, 0};
        if (has_all_classes())
            softmax_in_registers(target);
        else
            softmax_in_memory(target, sums);
        send_hidden_errors();
        if (has_all_classes() && takes_softmax())
            score_row(sums, z[0], target.label);
    }
};

/* The last blocks are the least likely to have a task in the other phases. */
template <class F, int CLASSES, int UNITS>
DEVICE static void grid_errors(const grid_step &step, const uint32_t *labels, tally &sums) {
    for (uint32_t tile = gridDim.x - 1 - blockIdx.x; tile < step.rows.tiles(); tile += gridDim.x)
        errors_task<F, CLASSES, UNITS>{step, tile}.run(labels, sums);
}
