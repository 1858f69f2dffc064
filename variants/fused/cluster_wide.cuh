/* A wide block: 16 hidden units' rows of W1, and the two wide products.
 *
 * Each product warp keeps a quarter of the inputs in registers for the whole epoch. For window w it
 * applies the errors of window w - 2, then multiplies. The adders sum the product warps' parts,
 * send them to the serial block, and have the copy engine bring the pixels. A warp's products and
 * its widening of pixels do not overlap, and their sum bounds it. */
#pragma once

#include "cluster_shared.cuh"

/* Every warp comes to it twice a window, and the adders then take one half of the parts while the
 * other is being written. The first time also frees the pixels and errors of window w - 2. */
using half_ready = warp_barrier<1, PRODUCT_WARPS + ADDER_WARPS>;

/* The first half is handed over this far into the second, when its stores have long landed. */
enum { HAND_OVER_CHUNK = 3 };

/* In the update, a chunk is multiplied this many after it is loaded, and added as many later. Left
 * to itself, the assembler puts every addition last, and runs out of registers. */
enum { LAG = 2 };

/* A product warp's chunks: the fewer that hold MNIST, or enough for the most. */
enum { FEW_CHUNKS = 13, MANY_CHUNKS = (MOST_CHUNKS + PRODUCT_WARPS - 1) / PRODUCT_WARPS };

template <class F> DEVICE static void wide_set_up(const cluster_work &work) {
    wide_shared<F> &shared = shared_memory<wide_shared<F>>();
    if (threadIdx.x < PIXEL_STAGES)
        mailbox_create(&shared.pixels_box[threadIdx.x]);
    if (threadIdx.x < 2)
        mailbox_create(&shared.errors_box[threadIdx.x]);
    /* Chunks past the last input are never fetched, but are multiplied like the rest. */
    for (uint32_t i = work.plan.chunks * WINDOW + threadIdx.x; i < MOST_CHUNKS * WINDOW;
         i += CLUSTER_THREADS)
        for (auto &stage : shared.pixels)
            stage[i / WINDOW][i % WINDOW] = {};
    if (threadIdx.x < WINDOW)
        shared.zeros[threadIdx.x] = {};
}

template <class F, int CHUNKS> struct product_warp {
    const cluster_work &work;
    wide_shared<F> &shared;
    uint32_t warp;
    tile_sums weights[CHUNKS]; /* times W1_GAIN */

    DEVICE uint32_t first_chunk() const {
        return warp * CHUNKS;
    }

    /* The lane's row for load_matrices(), of 32 slots. */
    DEVICE const uint4 *pixels_of(uint32_t stage, uint32_t c, uint32_t half) const {
        const bool has_room =
            (PRODUCT_WARPS - 1) * CHUNKS + c < MOST_CHUNKS || first_chunk() + c < MOST_CHUNKS;
        return (has_room ? shared.pixels[stage][first_chunk() + c] : shared.zeros) + half * WARP +
               lane_index();
    }

    DEVICE void update(uint32_t window) {
        operand<F> errors[WINDOW_TILES];
        mailbox_wait(&shared.errors_box[window % 2], window / 2);
#pragma unroll
        for (int t = 0; t < WINDOW_TILES; t++)
            errors[t] = load_operand<F>(shared.errors[window % 2][t]);
        const float step = -work.rate / (float)work.batch * (F::TO_GRADIENT * F::W1_GAIN);
        uint4 x[CHUNKS][2];
        tile_sums gradient[CHUNKS] = {};
#pragma unroll
        for (int loaded = 0; loaded < CHUNKS + 2 * LAG; loaded++) {
            const int c = loaded - LAG, added = c - LAG;
#pragma unroll
            for (size_t h = 0; h < 2; h++) {
                if (loaded < CHUNKS)
                    x[loaded][h] =
                        load_matrices_transposed(pixels_of(window % PIXEL_STAGES, loaded, h));
                if (c >= 0 && c < CHUNKS) {
                    multiply<F>(gradient[c], errors[2 * h],
                                tile_of_pixels_transposed(x[c][h].x, x[c][h].y));
                    multiply<F>(gradient[c], errors[2 * h + 1],
                                tile_of_pixels_transposed(x[c][h].z, x[c][h].w));
                }
            }
            if (added >= 0)
                add_scaled(weights[added], gradient[added], step);
            if (loaded % LAG == LAG - 1)
                keep_order();
        }
    }

    DEVICE void store_parts(int half, const tile_sums (&sums)[HALF_TILES]) const {
#pragma unroll
        for (int t = 0; t < HALF_TILES; t++) {
            shared.parts[warp][half * HALF_TILES + t][0][lane_index()] = sums[t].left;
            shared.parts[warp][half * HALF_TILES + t][1][lane_index()] = sums[t].right;
        }
    }

    template <int FIRST, int HALVES> DEVICE void forward(uint32_t stage) const {
        tile_sums sums[HALVES][HALF_TILES] = {};
#pragma unroll
        for (uint32_t c = 0; c < CHUNKS; c++) {
            if (FIRST == 1 && c == HAND_OVER_CHUNK)
                half_ready::wait();
            const operand<F> w = narrowed<F>(weights[c]);
#pragma unroll
            for (int h = 0; h < HALVES; h++) {
                const uint4 x = load_matrices(pixels_of(stage, c, FIRST + h));
                multiply<F>(sums[h][0], tile_of_pixels(x.x, x.y), w);
                multiply<F>(sums[h][1], tile_of_pixels(x.z, x.w), w);
            }
        }
#pragma unroll
        for (int h = 0; h < HALVES; h++) {
            store_parts(FIRST + h, sums[h]);
            if (FIRST + HALVES == 2)
                half_ready::wait();
        }
    }

    DEVICE w1_place masters() const {
        return {work.net, work.first_unit_of(cluster_rank()), first_chunk()};
    }

    DEVICE void run() {
        const uint32_t windows = work.plan.windows;
        const w1_place from = masters();
#pragma unroll
        for (int c = 0; c < CHUNKS; c++)
            weights[c] = scaled(from.load(c), F::W1_GAIN);
        for (uint32_t window = 0; window < windows + 2; window++) {
            if (window >= 2)
                update(window - 2);
            if (window >= windows)
                continue;
            const uint32_t stage = window % PIXEL_STAGES;
            mailbox_wait(&shared.pixels_box[stage], window / PIXEL_STAGES);
            if (F::PIECES > 1) { /* there is no room to keep the pieces from one half to the next */
                forward<0, 2>(stage);
            } else {
                forward<0, 1>(stage);
                forward<1, 1>(stage);
            }
        }
        const w1_place to = masters();
#pragma unroll
        for (int c = 0; c < CHUNKS; c++)
            to.store(scaled(weights[c], 1 / F::W1_GAIN), c);
    }
};

template <class F> DEVICE static void fetch_pixels(const cluster_work &work, uint32_t window) {
    wide_shared<F> &shared = shared_memory<wide_shared<F>>();
    const size_t vectors = (size_t)work.plan.chunks * WINDOW;
    if (window < work.plan.windows)
        mailbox_fetch(&shared.pixels_box[window % PIXEL_STAGES],
                      shared.pixels[window % PIXEL_STAGES], &work.buffers.pixels[window * vectors],
                      vectors * sizeof(uint4));
}

/* Each adder takes the left or the right of one tile, in that half of the window. */
template <class F>
DEVICE static void add_parts(const cluster_work &work, uint32_t window, uint32_t half,
                             uint32_t adder) {
    cluster_shared<F> &shared = shared_memory<cluster_shared<F>>();
    const uint32_t block = cluster_rank(), t = half * HALF_TILES + adder / 2, right = adder % 2;
    const float4 sum = sum_of<PRODUCT_WARPS>(&shared.wide.parts[0][t][right][lane_index()],
                                             sizeof(window_sums) / sizeof(float4));
    mailbox_send(work.wide_blocks, &shared.serial.sums_box[window % 2][half][block / UNIT_TILES],
                 &shared.serial.sums[window % 2][block][t][right][lane_index()],
                 as_words(scaled(sum, F::TO_SUM)));
}

template <class F> DEVICE static void run_adder(const cluster_work &work, uint32_t adder) {
    wide_shared<F> &shared = shared_memory<wide_shared<F>>();
    const bool restocks = adder == ADDER_WARPS - 1 && lane_index() == 0;
    for (uint32_t window = 0; restocks && window < PIXEL_STAGES; window++)
        fetch_pixels<F>(work, window);
    __syncwarp();
    for (uint32_t window = 0; window < work.plan.windows; window++) {
        half_ready::wait();
        add_parts<F>(work, window, 0, adder);
        if (restocks) {
            if (window >= 2)
                fetch_pixels<F>(work, window - 2 + PIXEL_STAGES);
            mailbox_expect(&shared.errors_box[window % 2], sizeof *shared.errors);
        }
        __syncwarp();
        half_ready::wait();
        add_parts<F>(work, window, 1, adder);
    }
}

template <class F> DEVICE static void wide_run(const cluster_work &work) {
    wide_shared<F> &shared = shared_memory<wide_shared<F>>();
    const uint32_t warp = warp_index();
    if (warp >= PRODUCT_WARPS)
        run_adder<F>(work, warp - PRODUCT_WARPS);
    else if (work.plan.chunks <= PRODUCT_WARPS * FEW_CHUNKS)
        product_warp<F, FEW_CHUNKS>{work, shared, warp, {}}.run();
    else
        product_warp<F, MANY_CHUNKS>{work, shared, warp, {}}.run();
}
