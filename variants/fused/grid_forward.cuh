/* Phase 1 of the grid path: hidden = relu(X W1').
 *
 * A block takes SIDE x SIDE tiles of the result, and its workers take turns at the slabs of inputs.
 * Operands go straight from L2 to registers, all of a worker's loads at once, since the wait for
 * them is what bounds the phase. */
#pragma once

#include "grid_block.cuh"

/* With 8 workers, that is 1,024 inputs at once. */
enum { SLABS_AT_ONCE = 4 };

/* In both, [i] is row or unit 8 i + lane_row(), and has the lane's 8 inputs of a slab. */
template <class F, int SIDE>
DEVICE static void multiply_slab(tile_sums (&sums)[SIDE][SIDE], const uint2 *x, const uint4 *w) {
#pragma unroll
    for (int r = 0; r < 2 * SIDE; r += 2)
#pragma unroll
        for (int u = 0; u < 2 * SIDE; u += 2) {
            tile_multiply<F>(sums[r / 2][u / 2], tile_of_pixels(x[r].x, x[r + 1].x),
                             {w[u].x, w[u + 1].x, w[u].y, w[u + 1].y});
            tile_multiply<F>(sums[r / 2][u / 2], tile_of_pixels(x[r].y, x[r + 1].y),
                             {w[u].z, w[u + 1].z, w[u].w, w[u + 1].w});
        }
}

template <class F, int SIDE>
DEVICE static void forward_slabs(tile_sums (&sums)[SIDE][SIDE], const grid_step &step,
                                 uint32_t first_row, uint32_t first_unit, uint32_t first_slab) {
    constexpr int EACH = 2 * SIDE, ALL = SLABS_AT_ONCE * EACH;
    auto slab_of = [&](int i) { return first_slab + i / EACH * WORKERS; };
    auto exists = [&](int i) { return slab_of(i) < step.input_slabs(); };
    auto rows_below = [](size_t i) { return i % EACH * QUARTER * SLAB; };
    const uint32_t own = lane_index() * 8;
    uint2 x[ALL] = {};
#pragma unroll
    for (int i = 0; i < ALL; i++)
        if (exists(i))
            x[i] =
                *(const uint2 *)(step.rows.pixels_of(first_row, slab_of(i)) + own + rows_below(i));
#pragma unroll 1
    for (int piece = F::PIECES - 1; piece >= 0; piece--) {
        const uint16_t *first =
            &step.now.w1[w1_index(step.net, piece, first_slab, first_unit) + own];
        const size_t apart = w1_index(step.net, 0, WORKERS, 0);
        uint4 w[ALL];
        receive(
            w, [&](int i) { return opaque(first + i / EACH * apart) + rows_below(i); }, exists);
#pragma unroll
        for (int i = 0; i < ALL; i += EACH)
            multiply_slab<F>(sums, &x[i], &w[i]);
    }
}

/* Worker k adds up the parts of one half of tile k / 2. */
template <class F, int SIDE>
DEVICE static void send_hidden(const tile_sums (&sums)[SIDE][SIDE], const grid_step &step,
                               uint32_t first_row, uint32_t first_unit) {
    auto &parts = shared_memory<grid_shared>().parts;
    const uint32_t row = first_row + step.worker / (2 * SIDE) * TILE + lane_row();
    const uint32_t unit = first_unit + step.worker % (2 * SIDE) * QUARTER + 2 * lane_pair();
    float *top = &step.now.hidden[(size_t)row * step.net.units + unit];
#pragma unroll
    for (uint32_t t = 0; t < SIDE * SIDE; t++) {
        parts[step.worker][2 * t * WARP + lane_index()] = sums[t / SIDE][t % SIDE].left;
        parts[step.worker][(2 * t + 1) * WARP + lane_index()] = sums[t / SIDE][t % SIDE].right;
    }
    workers_meet::wait();
    if (step.worker < 2 * SIDE * SIDE) {
        const float4 z = sum_of<WORKERS>(&parts[0][threadIdx.x], SLAB * SLAB / 4);
        auto relu = [](float sum) { return __float_as_uint(sum < 0 ? 0 : sum * F::UNSCALE); };
        if (row < step.rows.count)
            send(top, relu(z.x), relu(z.y));
        if (row + QUARTER < step.rows.count)
            send(top + (size_t)QUARTER * step.net.units, relu(z.z), relu(z.w));
    }
}

template <class F, int SIDE> DEVICE static void grid_forward(const grid_step &step) {
    const uint32_t span = SIDE * TILE, across = step.net.units / span;
    const uint32_t tasks = across * divide_up<uint32_t>(step.rows.count, span);
    for (uint32_t task = blockIdx.x; task < tasks; task += gridDim.x) {
        const uint32_t first_row = task / across * span, first_unit = task % across * span;
        tile_sums sums[SIDE][SIDE] = {};
#pragma unroll 1
        for (uint32_t slab = 0; slab < step.input_slabs(); slab += WORKERS * SLABS_AT_ONCE)
            forward_slabs<F>(sums, step, first_row, first_unit, slab + step.worker);
        if (task != blockIdx.x)
            workers_meet::wait();
        send_hidden<F>(sums, step, first_row, first_unit);
    }
}
