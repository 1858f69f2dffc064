/* A wide block: 16 hidden units' rows of W1, and the two wide products.
 *
 * Each product warp keeps 6 or 7 chunks of 16 inputs in registers for the whole epoch. For window w
 * it applies the errors of window w - 2, then multiplies. The adders sum the 8 warps' parts, send
 * them to the serial block, and have the copy engine bring the pixels. The products, and widening
 * the pixels for them, bound it. */
#pragma once

#include "cluster_shared.cuh"

/* Every warp comes to it twice a window, and the adders then take one half of the parts while the
 * other is being written. The first time also frees the pixels and errors of window w - 2. */
using half_ready = warp_barrier<1, PRODUCT_WARPS + ADDER_WARPS>;

/* The first half is handed over this far into the second, when its stores have long landed. */
enum { HAND_OVER_CHUNK = 3 };

DEVICE static void wide_set_up(const cluster_work &work) {
    wide_shared &shared = shared_memory<wide_shared>();
    if (threadIdx.x < STAGES)
        mailbox_create(&shared.pixels_box[threadIdx.x]);
    if (threadIdx.x < 2)
        mailbox_create(&shared.errors_box[threadIdx.x]);
    /* Chunks past the last input are never fetched, but are multiplied like the rest. */
    for (uint32_t i = work.plan.chunks * WINDOW + threadIdx.x; i < MOST_CHUNKS * WINDOW;
         i += CLUSTER_THREADS)
        for (auto &stage : shared.pixels)
            stage[i / WINDOW][i % WINDOW] = {};
}

template <class F, int CHUNKS> struct product_warp {
    const cluster_work &work;
    wide_shared &shared;
    uint32_t warp, first_chunk;
    tile_sums weights[CHUNKS]; /* [unit][input], in the order of tile_of_pixels() */

    /* Where the lane's 4 weights of the chunk are, in its top row or its bottom one. */
    DEVICE float4 *master(uint32_t chunk, uint32_t bottom) const {
        const layer &w1 = work.net.first;
        const size_t unit = blockIdx.x * TILE + bottom * QUARTER + lane_row();
        const uint32_t input = (first_chunk + chunk) * TILE + 4 * lane_pair();
        return (float4 *)&w1.weights[unit * w1.stride + input];
    }

    DEVICE void load_weights() {
#pragma unroll
        for (uint32_t c = 0; c < CHUNKS; c++) {
            const bool exists = first_chunk + c < work.plan.chunks;
            const float4 top = exists ? *master(c, 0) : float4{};
            const float4 bottom = exists ? *master(c, 1) : float4{};
            weights[c] = {{top.x, top.z, bottom.x, bottom.z}, {top.y, top.w, bottom.y, bottom.w}};
        }
    }

    DEVICE void store_weights() const {
#pragma unroll
        for (uint32_t c = 0; c < CHUNKS; c++)
            if (first_chunk + c < work.plan.chunks) {
                const float4 &even = weights[c].left, &odd = weights[c].right;
                *master(c, 0) = {even.x, odd.x, even.y, odd.y};
                *master(c, 1) = {even.z, odd.z, even.w, odd.w};
            }
    }

    /* The lane's row for load_matrices(), of 32 slots. */
    DEVICE const uint4 *pixels_of(uint32_t window, uint32_t chunk, uint32_t half) const {
        return &shared.pixels[window % STAGES][first_chunk + chunk][half * WARP + lane_index()];
    }

    DEVICE void update(uint32_t window, tile (&operands)[CHUNKS]) {
        mailbox *box = &shared.errors_box[window % 2];
        mailbox_wait(box, window / 2);
        tile errors[WINDOW_TILES];
#pragma unroll
        for (int t = 0; t < WINDOW_TILES; t++)
            errors[t] = shared.errors[window % 2][t][lane_index()];
        const float step = -work.rate / (float)work.batch * F::UNSCALE;
#pragma unroll
        for (uint32_t c = 0; c < CHUNKS; c++) {
            tile_sums gradient = {};
#pragma unroll
            for (size_t half = 0; half < 2; half++) {
                const uint4 x = load_matrices_transposed(pixels_of(window, c, half));
                tile_multiply<F>(gradient, errors[2 * half], tile_of_pixels_transposed(x.x, x.y));
                tile_multiply<F>(gradient, errors[2 * half + 1],
                                 tile_of_pixels_transposed(x.z, x.w));
            }
            add_scaled(weights[c], gradient, step);
            operands[c] = tile_narrow<F>(weights[c], F::GAIN);
        }
    }

    template <int HALF> DEVICE void forward(uint32_t window, const tile (&operands)[CHUNKS]) const {
        tile_sums sums[2] = {};
#pragma unroll
        for (uint32_t c = 0; c < CHUNKS; c++) {
            if (HALF == 1 && c == HAND_OVER_CHUNK)
                half_ready::wait();
            const uint4 x = load_matrices(pixels_of(window, c, HALF));
            tile_multiply<F>(sums[0], tile_of_pixels(x.x, x.y), operands[c]);
            tile_multiply<F>(sums[1], tile_of_pixels(x.z, x.w), operands[c]);
        }
#pragma unroll
        for (int t = 0; t < 2; t++) {
            shared.parts[warp][2 * HALF + t][0][lane_index()] = sums[t].left;
            shared.parts[warp][2 * HALF + t][1][lane_index()] = sums[t].right;
        }
        if (HALF == 1)
            half_ready::wait();
    }

    DEVICE void run() {
        const uint32_t windows = work.plan.windows;
        tile operands[CHUNKS];
        load_weights();
#pragma unroll
        for (int c = 0; c < CHUNKS; c++)
            operands[c] = tile_narrow<F>(weights[c], F::GAIN);
        for (uint32_t window = 0; window < windows + 2; window++) {
            if (window >= 2)
                update(window - 2, operands);
            if (window >= windows)
                continue;
            mailbox_wait(&shared.pixels_box[window % STAGES], window / STAGES);
            forward<0>(window, operands);
            forward<1>(window, operands);
        }
        store_weights();
    }
};

DEVICE static void fetch_pixels(const cluster_work &work, uint32_t window) {
    wide_shared &shared = shared_memory<wide_shared>();
    const size_t vectors = (size_t)work.plan.chunks * WINDOW;
    if (window < work.plan.windows)
        mailbox_fetch(&shared.pixels_box[window % STAGES], shared.pixels[window % STAGES],
                      &work.buffers.pixels[window * vectors], vectors * sizeof(uint4));
}

/* Each adder takes the left or the right of one tile, in that half of the window. */
template <class F>
DEVICE static void add_parts(uint32_t window, uint32_t half, uint32_t adder,
                             uint32_t serial_block) {
    cluster_shared &shared = shared_memory<cluster_shared>();
    const uint32_t t = 2 * half + adder / 2, right = adder % 2;
    const float4 sum = sum_of<PRODUCT_WARPS>(&shared.wide.parts[0][t][right][lane_index()],
                                             sizeof(window_sums) / sizeof(float4));
    auto bits = [](float value) { return __float_as_uint(value * F::UNSCALE); };
    mailbox_send(serial_block, &shared.serial.sums_box[window % 2][blockIdx.x / UNIT_TILES],
                 &shared.serial.sums[window % 2][blockIdx.x][t][right][lane_index()],
                 {bits(sum.x), bits(sum.y), bits(sum.z), bits(sum.w)});
}

template <class F>
DEVICE static void run_adder(const cluster_work &work, uint32_t adder, uint32_t serial_block) {
    wide_shared &shared = shared_memory<wide_shared>();
    const bool restocks = adder == ADDER_WARPS - 1 && lane_index() == 0;
    for (uint32_t window = 0; restocks && window < STAGES; window++)
        fetch_pixels(work, window);
    __syncwarp();
    for (uint32_t window = 0; window < work.plan.windows; window++) {
        half_ready::wait();
        if (restocks) {
            if (window >= 2)
                fetch_pixels(work, window - 2 + STAGES);
            mailbox_expect(&shared.errors_box[window % 2], sizeof *shared.errors);
        }
        __syncwarp();
        add_parts<F>(window, 0, adder, serial_block);
        half_ready::wait();
        add_parts<F>(window, 1, adder, serial_block);
    }
}

template <class F> DEVICE static void wide_run(const cluster_work &work, uint32_t serial_block) {
    wide_shared &shared = shared_memory<wide_shared>();
    const uint32_t warp = warp_index();
    const uint32_t short_first = LONG_WARPS * LONG_CHUNKS + (warp - LONG_WARPS) * SHORT_CHUNKS;
    if (warp < LONG_WARPS)
        product_warp<F, LONG_CHUNKS>{work, shared, warp, warp * LONG_CHUNKS, {}}.run();
    else if (warp < PRODUCT_WARPS)
        product_warp<F, SHORT_CHUNKS>{work, shared, warp, short_first, {}}.run();
    else
        run_adder<F>(work, warp - PRODUCT_WARPS, serial_block);
}
