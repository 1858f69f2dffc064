/* Softmax and the score for 8 rows a warp. A row's four lanes have 4 of every 16 classes each. */
#pragma once

#include "masters.cuh"
#include "operand.cuh"

#include <float.h>

constexpr uint32_t NO_ROW = UINT32_MAX;

/* Three shuffles at once take less time than two in turn. */
template <class Combine> DEVICE static float across_row(float own, Combine combine) {
    auto other = [&](int distance) { return __shfl_xor_sync(ALL_LANES, own, distance); };
    return combine(combine(own, other(1)), combine(other(2), other(3)));
}

DEVICE static float row_sum(float own) {
    return across_row(own, [](float a, float b) { return a + b; });
}

DEVICE static float row_most(float own) {
    return across_row(own, [](float a, float b) { return fmaxf(a, b); });
}

DEVICE static float4 powers_of(float4 z, float less) {
    auto power = [&](float logit) { return fast_exp2((logit - less) * (float)M_LOG2E); };
    return {power(z.x), power(z.y), power(z.z), power(z.w)};
}

DEVICE static float total_of(float4 v) {
    return (v.x + v.y) + (v.z + v.w);
}

struct row_target {
    uint32_t label; /* NO_ROW if there is no row */
    float weight;   /* of its errors */
};

/* The weight times softmax less the label's one-hot row. */
DEVICE static float4 errors_of(float4 powers, float sum, uint32_t first_class, row_target target) {
    const float inverse = fast_reciprocal(sum);
    visit_classes(powers, first_class, [&](float &own, uint32_t c) {
        own = fmaf(own * target.weight, inverse, c == target.label ? -target.weight : 0);
    });
    return powers;
}

/* For rows whose logits are all in `z`. The largest logit takes a round of shuffles to find, so it
 * is subtracted only where the powers would otherwise come near the ends of fp32's range. */
template <int ROWS, int TILES>
DEVICE static void softmax_errors(float4 (&errors)[ROWS][TILES], const float4 (&z)[ROWS][TILES],
                                  const row_target (&targets)[ROWS]) {
    auto attempt = [&](int row, float less) {
        float sum = total_of(errors[row][0] = powers_of(z[row][0], less));
#pragma unroll
        for (int t = 1; t < TILES; t++)
            sum += total_of(errors[row][t] = powers_of(z[row][t], less));
        sum = row_sum(sum);
#pragma unroll
        for (int t = 0; t < TILES; t++)
            errors[row][t] = errors_of(errors[row][t], sum, t * TILE, targets[row]);
        return sum > 0x1p-40F && sum < 0x1p40F;
    };
    bool is_in_range = true;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        is_in_range &= attempt(row, 0);
    if (__builtin_expect(__all_sync(ALL_LANES, is_in_range), true))
        return;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        float most = -INFINITY;
#pragma unroll
        for (const float4 &some : z[row])
            most = fmaxf(most, fmaxf(fmaxf(some.x, some.y), fmaxf(some.z, some.w)));
        attempt(row, row_most(most));
    }
}

/* Both of these are shown a row's logits in rising order of class. */
struct row_choice {
    best_class best = {-INFINITY, 0};

    DEVICE void see(float4 z, uint32_t first_class) {
        visit_classes(z, first_class, [&](float logit, uint32_t c) {
            best = logit > best.logit ? best_class{logit, c} : best;
        });
    }

    /* Of equal logits, the lowest class. */
    DEVICE best_class of_row() const {
        best_class all = best;
#pragma unroll
        for (int distance = 1; distance < 4; distance *= 2) {
            const best_class other = {__shfl_xor_sync(ALL_LANES, all.logit, distance),
                                      __shfl_xor_sync(ALL_LANES, all.index, distance)};
            if (other.logit > all.logit || (other.logit == all.logit && other.index < all.index))
                all = other;
        }
        return all;
    }
};

struct row_score {
    uint32_t label; /* NO_ROW if there is no row */
    row_choice choice = {};
    float most = -FLT_MAX, sum = 0; /* of the powers of the logits less the most */
    float of_label = 0;

    DEVICE void rebase(float to) {
        sum *= fast_exp2((most - to) * (float)M_LOG2E);
        most = to;
    }

    DEVICE void see(float4 z, uint32_t first_class) {
        choice.see(z, first_class);
        rebase(fmaxf(most, choice.best.logit));
        sum += total_of(powers_of(z, most));
        visit_classes(z, first_class,
                      [&](float logit, uint32_t c) { of_label = c == label ? logit : of_label; });
    }

    /* Makes `most` and `sum` the whole row's, and adds the row to one lane's tally. */
    DEVICE void finish(tally &sums) {
        const best_class best = choice.of_row();
        rebase(best.logit);
        sum = row_sum(sum);
        if (label != NO_ROW && label % QUARTER / 2 == lane_pair()) {
            sums.loss += __logf(sum) + (most - of_label);
            sums.correct += best.index == label;
        }
    }
};

template <int TILES>
DEVICE static void score_row(tally &sums, const float4 (&z)[TILES], uint32_t label) {
    row_score score = {label};
#pragma unroll
    for (int t = 0; t < TILES; t++)
        score.see(z[t], t * TILE);
    score.finish(sums);
}

/* A tile of output errors in shared memory, [row][class], of which a warp writes a half. */
template <class F> struct stored_errors {
    stored_tile<side::b> pieces[F::PIECES];

    DEVICE void store_half(uint32_t bottom, float4 errors) {
#pragma unroll
        for (auto &piece : pieces) {
            piece.quarters[2 * bottom][lane_index()] = take_piece<F>(errors.x, errors.y);
            piece.quarters[2 * bottom + 1][lane_index()] = take_piece<F>(errors.z, errors.w);
        }
    }
    DEVICE operand<F> by_row() const {
        return operand_from<F>([&](int p) { return pieces[p].load(); });
    }
    DEVICE operand<F> by_class() const {
        return operand_from<F>([&](int p) { return pieces[p].load_transposed(); });
    }
};
