/* A 16 x 16 matrix in one of the precisions: a tile for each of its pieces, the largest first. */
#pragma once

#include "tile.cuh"

template <int PIECES> struct pieces_of { tile pieces[PIECES]; };

template <class F> using operand = pieces_of<F::PIECES>;

/* Each piece is make(its number). */
template <class F, class Make> DEVICE static operand<F> operand_from(Make make) {
    operand<F> made;
#pragma unroll
    for (int p = 0; p < F::PIECES; p++)
        made.pieces[p] = make(p);
    return made;
}

template <class F> DEVICE static operand<F> narrowed(tile_sums c) {
    return operand_from<F>([&](int) {
        return tile{take_piece<F>(c.left.x, c.left.y), take_piece<F>(c.left.z, c.left.w),
                    take_piece<F>(c.right.x, c.right.y), take_piece<F>(c.right.z, c.right.w)};
    });
}

template <class F> DEVICE static operand<F> rectified(const tile_sums &c) {
    auto of = [](float4 v) { return float4{relu(v.x), relu(v.y), relu(v.z), relu(v.w)}; };
    if (F::PIECES > 1)
        return narrowed<F>({of(c.left), of(c.right)});
    return {{{F::relu_pair(c.left.x, c.left.y), F::relu_pair(c.left.z, c.left.w),
              F::relu_pair(c.right.x, c.right.y), F::relu_pair(c.right.z, c.right.w)}}};
}

template <class F> DEVICE static operand<F> transposed(const operand<F> &m) {
    return operand_from<F>([&](int p) { return tile_transposed(m.pieces[p]); });
}

/* c += a b'. Tensor cores round sums towards zero, so the small products are added up apart. */
template <class F>
DEVICE static void multiply(tile_sums &c, const operand<F> &a, const operand<F> &b) {
    if constexpr (F::PIECES == 1) {
        tile_multiply<F>(c, a.pieces[0], b.pieces[0]);
    } else {
        tile_sums product = {};
#pragma unroll
        for (int rank = F::PIECES - 1; rank >= 0; rank--)
#pragma unroll
            for (int p = 0; p <= rank; p++)
                tile_multiply<F>(product, a.pieces[p], b.pieces[rank - p]);
        add_scaled(c, product, 1);
    }
}

/* The same, where one side has only one piece, as pixels do. */
template <class F, int PIECES>
DEVICE static void multiply(tile_sums &c, const pieces_of<PIECES> &a, tile b) {
#pragma unroll
    for (int p = PIECES - 1; p >= 0; p--)
        tile_multiply<F>(c, a.pieces[p], b);
}

template <class F> DEVICE static void multiply(tile_sums &c, tile a, const operand<F> &b) {
#pragma unroll
    for (int p = F::PIECES - 1; p >= 0; p--)
        tile_multiply<F>(c, a, b.pieces[p]);
}

/* A bias's input. */
template <class F> DEVICE static tile tile_of_ones() {
    const uint32_t ones = F::pair(1, 1);
    return {ones, ones, ones, ones};
}

/* The errors, where the hidden layer is above zero. */
template <class F>
DEVICE static operand<F> through_relu(const tile_sums &errors, const operand<F> &hidden) {
    const operand<F> all = narrowed<F>(errors);
    const tile h = hidden.pieces[0];
    return operand_from<F>([&](int p) {
        const tile d = all.pieces[p];
        return tile{d.x & pair_positive_mask(h.x), d.y & pair_positive_mask(h.y),
                    d.z & pair_positive_mask(h.z), d.w & pair_positive_mask(h.w)};
    });
}

/* In memory, as [piece][lane]. */
template <class F> using operand_in_memory = tile[F::PIECES][WARP];

template <class F> DEVICE static operand<F> load_operand(const operand_in_memory<F> &from) {
    return operand_from<F>([&](int p) { return from[p][lane_index()]; });
}

template <class F>
DEVICE static void store_operand(operand_in_memory<F> &to, const operand<F> &from) {
#pragma unroll
    for (int p = 0; p < F::PIECES; p++)
        to[p][lane_index()] = from.pieces[p];
}
