/* The second layer on the crowd path. It lives in shared memory, and the second group keeps it. The
 * blocks of a model send each other their parts of the logits, and each takes the whole softmax,
 * while its first group keeps the score. */
#pragma once

#include "crowd_block.cuh"

template <class F> struct narrow_warp : crowd_warp {
    DEVICE static crowd_shared<F> &shared() {
        return shared_memory<crowd_shared<F>>();
    }

    DEVICE tile_sums own_w2() const {
        return {shared().w2[own_tile()][0][lane_index()], shared().w2[own_tile()][1][lane_index()]};
    }

    DEVICE void keep_w2(const tile_sums &w2, uint32_t for_step) const {
        shared().w2[own_tile()][0][lane_index()] = w2.left;
        shared().w2[own_tile()][1][lane_index()] = w2.right;
        shared().step_w2[for_step % 2][own_tile()].store(narrowed<F>(w2).pieces[0]);
    }

    DEVICE void keep_b2(float4 b2, uint32_t for_step) const {
        __syncwarp();
        if (lane_row() == 0)
            shared().b2[lane_pair()] = shared().step_b2[for_step % 2][lane_pair()] = b2;
    }

    /* Each group adds the other's sums to its own for half of the rows. */
    DEVICE void store_hidden(const tile_sums (&sums)[PASS_TILES]) const {
        auto hand = [&](const tile_sums *two) {
#pragma unroll
            for (int i = 0; i < PASS_TILES; i++)
                shared().handed[warp][i][lane_index()] = i % 2 ? two[i / 2].right : two[i / 2].left;
        };
        auto take = [&](const tile_sums *two) {
            const auto &other = shared().handed[warp ^ GROUP_WARPS];
#pragma unroll
            for (int t = 0; t < 2; t++) {
                tile_sums sum = two[t];
                add_scaled(sum, {other[2 * t][lane_index()], other[2 * t + 1][lane_index()]}, 1);
                shared().hidden[own_tile()][2 * own_group() + t].store(
                    rectified<F>(scaled(sum, F::TO_SUM)).pieces[0]);
            }
        };
        using all = warp_barrier<3, CROWD_WARPS>;
        if (own_group() == 0) {
            hand(&sums[2]);
            all::wait();
            take(&sums[0]);
        } else {
            hand(&sums[0]);
            all::wait();
            take(&sums[2]);
        }
        all::wait();
    }

    DEVICE void send_logits(const crowd_pass &pass) const {
        tile_sums z[2] = {};
#pragma unroll
        for (int u = 0; u < GROUP_WARPS; u++)
            tile_multiply<F>(z[u % 2], shared().hidden[u][own_tile()].load_transposed(),
                             shared().step_w2[pass.step % 2][u].load_transposed());
        add_scaled(z[0], z[1], 1);
        mailbox *box = box_of(pass);
#pragma unroll 1
        for (uint32_t block = 0; block < cluster_blocks(); block++)
#pragma unroll
            for (uint32_t half = 0; half < 2; half++)
                mailbox_send(block, box, own_part(pass, half) + cluster_rank() * WARP,
                             as_words(half_of(z[0], half)));
        if (lane_index() == 0)
            mailbox_expect(box, cluster_blocks() * sizeof(float4) * 2 * WARP);
        __syncwarp();
    }

    DEVICE mailbox *box_of(const crowd_pass &pass) const {
        return &shared().logits_box[pass.number % 2][own_tile()];
    }

    DEVICE float4 *own_part(const crowd_pass &pass, uint32_t half) const {
        return &shared().logit_parts[pass.number % 2][2 * own_tile() + half][0][lane_index()];
    }

    /* The parts of blocks that the model does not have are zeros. */
    DEVICE float4 logits_of(const crowd_pass &pass, uint32_t half) const {
        float4 z = sum_of<MOST_BLOCKS>(own_part(pass, half), WARP);
        add_scaled(z, shared().step_b2[pass.step % 2][lane_pair()], 1);
        return z;
    }

    DEVICE row_target target_of(const crowd_pass &pass, uint32_t half) const {
        const uint32_t row = own_tile() * TILE + half * QUARTER + lane_row();
        const uint32_t label = shared().labels[pass.number % 2][row];
        return pass.first + row < pass.step_end ? row_target{label, F::GAIN}
                                                : row_target{NO_ROW, 0};
    }

    DEVICE void take_softmax(const crowd_pass &pass) const {
        const row_target targets[] = {target_of(pass, 0), target_of(pass, 1)};
        mailbox_wait(box_of(pass), pass.number / 2);
        const float4 z[2][1] = {{logits_of(pass, 0)}, {logits_of(pass, 1)}};
        float4 found[2][1];
        softmax_errors(found, z, targets);
        shared().output_errors[own_tile()].store_half(0, found[0][0]);
        shared().output_errors[own_tile()].store_half(1, found[1][0]);
    }

    /* The model's blocks share the rows out. */
    DEVICE void score(const crowd_pass &pass) const {
        tally &sums = shared().scores[own_tile()][lane_index()];
        mailbox_wait(box_of(pass), pass.number / 2);
#pragma unroll 1
        for (uint32_t half = cluster_rank(); half < 2; half += cluster_blocks())
            score_row<1>(sums, {logits_of(pass, half)}, target_of(pass, half).label);
    }

    /* Gives errors[row tile], of [unit][row], times GAIN. */
    DEVICE void find_errors(tile (&errors)[PASS_TILES], const crowd_pass &pass) const {
        if (own_group() == 1) {
            send_logits(pass);
            take_softmax(pass);
        } else {
            score(pass);
        }
        warp_barrier<3, CROWD_WARPS>::wait();
        const operand<F> w2 = {{shared().step_w2[pass.step % 2][own_tile()].load()}};
#pragma unroll
        for (int t = 0; t < PASS_TILES; t++) {
            tile_sums found = {};
            multiply<F>(found, w2, shared().output_errors[t].by_row());
            errors[t] = through_relu<F>(found, {{shared().hidden[own_tile()][t].load()}}).pieces[0];
        }
    }

    /* The second group does it while the first has the tensor cores. */
    DEVICE void learn(uint32_t step, float size) const {
        const float scale = size / F::GAIN;
        tile_sums of_w2 = {}, of_b2 = {};
#pragma unroll
        for (int t = 0; t < PASS_TILES; t++) {
            const tile by_class = shared().output_errors[t].by_class().pieces[0];
            tile_multiply<F>(of_w2, shared().hidden[own_tile()][t].load(), by_class);
            tile_multiply<F>(of_b2, tile_of_ones<F>(), by_class);
        }
        if (own_tile() == 0) {
            float4 b2 = shared().b2[lane_pair()];
            add_scaled(b2, half_of(of_b2, false), scale);
            keep_b2(b2, step + 1);
        }
        tile_sums w2 = own_w2();
        add_scaled(w2, of_w2, scale);
        keep_w2(w2, step + 1);
    }

    DEVICE w2_place<rows_are::units> masters() const {
        return {net().second, 0, first_unit()};
    }

    DEVICE void start() const {
        if (own_group() == 1)
            keep_w2(masters().load(), 0);
        if (warp == GROUP_WARPS)
            keep_b2(load_b2(net().second, 0), 0);
    }

    DEVICE void finish() const {
        __syncwarp();
        if (own_group() == 1)
            masters().store(own_w2());
        else
            warp_store_tally(shared().scores[own_tile()][lane_index()],
                             &work.tallies[blockIdx.x * GROUP_WARPS + own_tile()]);
        if (warp == GROUP_WARPS && cluster_rank() == 0)
            store_b2(net().second, 0, shared().b2[lane_pair()]);
    }
};
