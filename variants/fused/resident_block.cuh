/* A block of the resident kernel. When the doorbell rings, it reads a few rows straight from where
 * they are, each of its warps takes a tile of the units, and the answers go straight to the host.
 *
 * To pass W1 from shared memory to the tensor cores takes longer than a crossing of the bus. So its
 * first chunks stay in registers, and only the next ones in shared memory. The rows are a product's
 * narrow side, so that 8 of them take half as long as 16.
 *
 * A block leaves when it has been idle for a while, and the host then starts the kernel again. So
 * it cannot outlive a process that has stopped, nor hang a tool that waits for every launch. */
#pragma once

#include "resident.cuh"

/* A lane's vectors of W1. Loads from L2 need registers too, for many to be under way. */
enum { KEPT_ON_CHIP = 50, KEPT_OTHERWISE = 24 };

/* A row has its pixels, then 255 as the bias's input, then zeros for as long as there are weights
 * in registers. The last 16 bytes put 8 rows in different banks. */
__host__ __device__ static inline uint32_t row_pitch(const network &net) {
    constexpr uint32_t KEPT_INPUTS = KEPT_ON_CHIP * TILE;
    return (net.first.stride > KEPT_INPUTS ? net.first.stride : KEPT_INPUTS) + sizeof(uint4);
}

struct resident_shared {
    heard_ring heard;
    float4 first_b2[WARP], logit_parts[2][SERVING_WARPS][WARP];
    uint4 rest[1]; /* chunks of W1, then the rows if they fit */
};

/* The compiler has to know where things are, to use the faster loads. Best first. */
enum resident_plan {
    ALL_ON_CHIP,
    MANY_ROWS, /* 16 at a time, which share a trip of the rest of W1 from L2 */
    FEW_ROWS,
    LONG_ROWS /* for which shared memory has no room */
};

template <class F, int PLAN> struct resident_block {
    static constexpr bool IS_ON_CHIP = PLAN == ALL_ON_CHIP;
    static constexpr uint32_t HALVES = PLAN == MANY_ROWS ? 2 : 1, ROWS = HALVES * QUARTER;
    /* Chunks, which are taken in pairs. */
    static constexpr uint32_t KEPT =
        (IS_ON_CHIP ? KEPT_ON_CHIP : KEPT_OTHERWISE) / F::PIECES / 2 * 2;
    static constexpr size_t CHUNK_VECTORS = (size_t)GROUP_TILES * F::PIECES * WARP;

    const resident_work &work;
    resident_shared &shared;
    uint8_t *rows;
    uint32_t warp;
    operand<F> kept[KEPT] = {};

    DEVICE uint32_t chunks() const {
        return work.served.net.first.stride / TILE;
    }

    DEVICE operand<F> weights(const uint4 *w1, size_t chunk) const {
        return served_operand<F>(w1 + lane_index(), chunk * GROUP_TILES + warp);
    }

    DEVICE void settle() {
        const network &net = work.served.net;
#pragma unroll
        for (uint32_t chunk = 0; chunk < KEPT; chunk++)
            if (chunk < chunks())
                kept[chunk] = weights(work.served.w1, chunk);
        const uint4 *next = work.served.w1 + min(KEPT, chunks()) * CHUNK_VECTORS;
        for (uint32_t i = threadIdx.x; i < work.shared_chunks * CHUNK_VECTORS; i += SERVING_THREADS)
            shared.rest[i] = next[i];
        for (uint32_t i = threadIdx.x; i < ROWS * row_pitch(net); i += SERVING_THREADS)
            rows[i] = i % row_pitch(net) == net.first.inputs ? 255 : 0;
        if (warp == 0)
            shared.first_b2[lane_index()] = load_b2(net.second, 0);
        __syncthreads();
    }

    /* `at` counts the bytes of packed rows, and wraps for those before the first. */
    DEVICE void unpack(uint4 vector, uint32_t at, uint32_t bytes) const {
        const uint32_t inputs = work.served.net.first.inputs;
        auto place = [&] {
            return &rows[at + at / inputs * (row_pitch(work.served.net) - inputs)];
        };
        if (inputs % sizeof vector == 0) {
            *(uint4 *)place() = vector;
            return;
        }
#pragma unroll 1
        for (uint32_t i = 0; i < sizeof vector; i++, at++) {
            if (at < bytes)
                *place() = vector.x;
            vector = {__funnelshift_r(vector.x, vector.y, 8),
                      __funnelshift_r(vector.y, vector.z, 8),
                      __funnelshift_r(vector.z, vector.w, 8), vector.w >> 8};
        }
    }

    /* All of a thread's loads are under way before it waits for the first. */
    DEVICE void fetch_rows(size_t set, size_t first_row) const {
        constexpr uint32_t AT_ONCE = 2 * HALVES;
        const uint32_t inputs = work.served.net.first.inputs;
        const size_t start = (set * work.count + first_row) * inputs;
        const uint32_t bytes = min((size_t)ROWS, work.count - first_row) * inputs,
                       skipped = start % sizeof(uint4),
                       count = divide_up<uint32_t>(skipped + bytes, sizeof(uint4));
        const uint4 *from = (const uint4 *)work.pixels + start / sizeof(uint4);
        for (uint32_t first = threadIdx.x; first < count; first += AT_ONCE * SERVING_THREADS) {
            uint4 loaded[AT_ONCE] = {};
#pragma unroll
            for (uint32_t i = 0, own = first; i < AT_ONCE; i++, own += SERVING_THREADS)
                if (own < count)
                    loaded[i] = load_from_host(&from[own]);
#pragma unroll
            for (uint32_t i = 0, own = first; i < AT_ONCE; i++, own += SERVING_THREADS)
                if (own < count)
                    unpack(loaded[i], own * sizeof(uint4) - skipped, bytes);
        }
        __syncthreads();
    }

    /* [unit][row] */
    DEVICE tile_sums find_sums(uint32_t group) const {
        constexpr uint32_t CHAINS = 4 / HALVES, UNROLLED = IS_ON_CHIP ? 2 : 5;
        const size_t pitch = row_pitch(work.served.net);
        const uint32_t *top = (const uint32_t *)&rows[lane_row() * pitch] + lane_pair(),
                       *bottom = top + QUARTER / 4 * pitch;
        tile_sums sums[CHAINS] = {};
        auto add = [&](tile_sums &to, const operand<F> &w, size_t chunk) {
            multiply<F>(to, w, tile_of_pixels(top[4 * chunk], HALVES > 1 ? bottom[4 * chunk] : 0));
        };
        int chunk = 0;
        if (group == 0) {
#pragma unroll
            for (; chunk < (int)KEPT; chunk++)
                add(sums[chunk % CHAINS], kept[chunk], chunk);
        }
        /* The group's chunk 0 would be number `first` of `w1`. */
        auto add_up_to = [&](int end, const uint4 *w1, ptrdiff_t first) {
#pragma unroll UNROLLED
            for (; chunk < end; chunk += 2) {
                add(sums[0], weights(w1, first + chunk), chunk);
                add(sums[1], weights(w1, first + chunk + 1), (size_t)chunk + 1);
            }
        };
        const int count = (int)chunks(), first = (int)group * count,
                  in_shared = first - min((int)KEPT, count);
        add_up_to(IS_ON_CHIP ? count : min(count, (int)work.shared_chunks - in_shared), shared.rest,
                  in_shared);
        if (!IS_ON_CHIP)
            add_up_to(count, work.served.w1, first);
#pragma unroll
        for (uint32_t i = 1; i < CHAINS; i++)
            add_scaled(sums[0], sums[i], 1);
        return {sums[0].left, HALVES > 1 ? sums[0].right : float4{}};
    }

    DEVICE void answer_rows(size_t first_row) const {
        const network &net = work.served.net;
        row_choice choice;
        operand<F> hidden = {};
#pragma unroll 1
        for (uint32_t class_tile = 0; class_tile < net.class_room / TILE; class_tile++) {
            tile_sums z = {};
#pragma unroll 1
            for (uint32_t group = 0; group < net.units / UNIT_MULTIPLE; group++) {
                const operand<F> w2 = weights(
                    work.served.w2, (size_t)class_tile * (net.units / UNIT_MULTIPLE) + group);
                if (class_tile == 0 || net.units > UNIT_MULTIPLE)
                    hidden = transposed<F>(rectified<F>(scaled(find_sums(group), F::TO_SUM)));
                multiply<F>(z, hidden, w2);
            }
            if (class_tile > 0)
                __syncthreads();
#pragma unroll
            for (uint32_t half = 0; half < HALVES; half++)
                shared.logit_parts[half][warp][lane_index()] = half_of(z, half);
            __syncthreads();
            if (warp < HALVES) {
                float4 logits = class_tile == 0 ? shared.first_b2[lane_index()]
                                                : load_b2(net.second, class_tile * TILE);
                add_scaled(logits,
                           sum_of<SERVING_WARPS>(&shared.logit_parts[warp][0][lane_index()], WARP),
                           1);
                choice.see(logits, class_tile * TILE);
            }
        }
        if (warp >= HALVES)
            return;
        const uint32_t chosen = choice.of_row().index;
        const size_t row = first_row + (size_t)warp * QUARTER + lane_row();
        if (lane_pair() == 0 && row < work.count)
            store_for_host(&work.answers[row], chosen);
    }
};

template <class F, int PLAN>
__global__ static void __launch_bounds__(SERVING_THREADS, 1)
    infer_resident(const __grid_constant__ resident_work work, uint32_t answered) {
    using own_block = resident_block<F, PLAN>;
    constexpr size_t ROWS = own_block::ROWS;
    resident_shared &shared = shared_memory<resident_shared>();
    const uint32_t pitch = row_pitch(work.served.net), own_line = place_of_line(work.bell, pitch);
    uint8_t *rows = PLAN == LONG_ROWS
                        ? work.scratch + blockIdx.x * ROWS * pitch
                        : (uint8_t *)&shared.rest[work.shared_chunks * own_block::CHUNK_VECTORS];
    own_block block = {work, shared, rows, warp_index()};
    block.settle();
    while (doorbell_wait(work.bell, answered, shared.heard, (uint32_t *)(rows + own_line))) {
        const heard_ring heard = shared.heard;
#pragma unroll 1
        for (size_t first = blockIdx.x * ROWS; first < work.count; first += gridDim.x * ROWS) {
            if (!work.bell.rows)
                block.fetch_rows(heard.set, first);
            block.answer_rows(first);
        }
        answered = heard.number;
    }
}
