/* Inference for requests that are too small to pay for a launch, or that are on the host.
 *
 * The kernel stays, with W1 in shared memory, and waits for the doorbell. When it rings, a
 * block reads a tile of rows straight from where they are, each of its warps takes a tile of the
 * units, and the answers go straight to the host. The crossings of the bus bound it.
 *
 * A block leaves when it has been idle for a while, and the host then starts the kernel again. So
 * it cannot outlive a process that has stopped, nor hang a tool that waits for every launch. */
#pragma once

#include "inference_tiles.cuh"

constexpr uint32_t LEAVE = UINT32_MAX; /* in place of a set */
constexpr uint64_t IDLE_NS = 100'000'000;

struct resident_shared {
    uint32_t ring, set;
    uint4 rest[1]; /* W1, then a tile of rows: each if it fits */
};

using logit_parts = float4[2][SERVING_WARPS][WARP];

/* A tile as slabs, and then as rows with room to align them. The logits take the rows' place. */
__host__ __device__ static inline size_t resident_tile_vectors(const network &net) {
    const size_t rows = net.first.inputs + 2, logits = sizeof(logit_parts) / sizeof(uint4);
    return (size_t)slabs_of(net) * WARP + (rows > logits ? rows : logits);
}

template <class F> struct resident_block {
    const resident_work &work;
    resident_shared &shared;
    const uint4 *w1;
    uint4 *slabs;
    uint32_t warp;

    DEVICE uint4 *raw() const {
        return slabs + (size_t)slabs_of(work.served.net) * WARP;
    }

    DEVICE void bring_tile(size_t set, size_t tile) const {
        const uint32_t count = slabs_of(work.served.net), inputs = work.served.net.first.inputs;
        const image_sets &images = work.images;
        if (images.slabs) {
            const uint4 *from =
                &images.slabs[(set * divide_up(images.count, TILE) + tile) * count * WARP];
            copy_vectors(slabs, count * WARP, [&](uint32_t i) { return __ldcg(&from[i]); });
            return;
        }
        const uint32_t rows = min((size_t)TILE, images.count - tile * TILE);
        const size_t start = work.bell.count > 1 ? 0 : (set * images.count + tile * TILE) * inputs;
        const uint32_t skipped = start % sizeof(uint4);
        if (work.bell.count == 1) {
            const uint4 *from = (const uint4 *)images.rows + start / sizeof(uint4);
            copy_vectors(raw(), divide_up(skipped + (size_t)rows * inputs, sizeof(uint4)),
                         [&](uint32_t i) { return load_from_host(&from[i]); });
            __syncthreads();
        }
#pragma unroll 4
        for (uint32_t slab = warp; slab < count; slab += SERVING_WARPS)
            slabs[slab * WARP + lane_index()] =
                slab_from_rows((uint8_t *)raw() + skipped, rows, inputs, slab);
    }

    /* All of a thread's loads are under way before it waits for the first. */
    template <class Load> DEVICE static void copy_vectors(uint4 *to, uint32_t count, Load load) {
        constexpr uint32_t AT_ONCE = 4;
        for (uint32_t first = threadIdx.x; first < count; first += AT_ONCE * SERVING_THREADS) {
            uint4 loaded[AT_ONCE] = {};
#pragma unroll
            for (uint32_t i = 0; i < AT_ONCE; i++)
                if (first + i * SERVING_THREADS < count)
                    loaded[i] = load(first + i * SERVING_THREADS);
#pragma unroll
            for (uint32_t i = 0; i < AT_ONCE; i++)
                if (first + i * SERVING_THREADS < count)
                    to[first + i * SERVING_THREADS] = loaded[i];
        }
    }

    DEVICE tile_sums find_sums(uint32_t group) const {
        const uint32_t count = slabs_of(work.served.net);
        const uint4 *own = w1 + ((size_t)group * 2 * count * GROUP_TILES + warp) * F::PIECES * WARP;
        tile_sums sums[2] = {};
#pragma unroll 5
        for (uint32_t slab = 0; slab < count; slab++, own += 2 * GROUP_TILES * F::PIECES * WARP) {
            const uint4 x = slabs[slab * WARP + lane_index()];
#pragma unroll
            for (int c = 0; c < 2; c++)
                multiply<F>(sums[c], chunk_of(x, c), served_operand<F>(own, c * GROUP_TILES));
        }
        add_scaled(sums[0], sums[1], 1);
        return sums[0];
    }

    DEVICE void answer_tile(size_t tile) const {
        const network &net = work.served.net;
        logit_parts &parts = *(logit_parts *)raw();
        row_choice choice;
        tile_sums sums = {};
        for (uint32_t class_tile = 0; class_tile < net.class_room / TILE; class_tile++) {
            float4 logits = load_b2(net.second, class_tile * TILE);
            tile_sums z = {};
            for (uint32_t group = 0; group < net.units / UNIT_MULTIPLE; group++) {
                const size_t index =
                    (size_t)class_tile * (net.units / TILE) + (size_t)group * GROUP_TILES + warp;
                const operand<F> w2 = served_operand<F>(work.served.w2 + lane_index(), index);
                if (class_tile == 0 || net.units > UNIT_MULTIPLE)
                    sums = find_sums(group);
                multiply<F>(z, rectified<F>(scaled(sums, F::TO_SUM)), w2);
            }
            if (class_tile > 0)
                __syncthreads();
            parts[0][warp][lane_index()] = half_of(z, false);
            parts[1][warp][lane_index()] = half_of(z, true);
            __syncthreads();
            if (warp < 2) {
                add_scaled(logits, sum_of<SERVING_WARPS>(&parts[warp][0][lane_index()], WARP), 1);
                choice.see(logits, class_tile * TILE);
            }
        }
        if (warp < 2)
            give_answer(choice, work.answers, tile * TILE + (size_t)warp * QUARTER + lane_row(),
                        work.images.count);
    }

    /* A thread watches each line. Returns whether there is a request. */
    DEVICE bool wait_for_ring(uint32_t answered) const {
        bool leaves = false;
        __syncthreads();
        if (threadIdx.x < work.bell.count) {
            const uint64_t began = clock_ns();
            uint4 line = {};
            auto is_old = [&] { return (int32_t)(line.w - answered) <= 0; };
            do
                if (blockIdx.x == 0)
                    line = load_from_host(&work.bell.lines[threadIdx.x]);
                else
                    load_relaxed(line, work.bell.passed_on);
            while (is_old() && clock_ns() - began < IDLE_NS);
            if (blockIdx.x == 0 && gridDim.x > 1)
                store_relaxed(work.bell.passed_on, line);
            leaves = is_old() || (threadIdx.x == 0 && line.x == LEAVE);
            if (threadIdx.x == 0) {
                shared.ring = line.w;
                shared.set = line.x;
            } else {
                uint32_t *words = (uint32_t *)raw() + (size_t)(threadIdx.x - 1) * LINE_WORDS;
                words[0] = line.x, words[1] = line.y, words[2] = line.z;
            }
        }
        return !__syncthreads_or(leaves);
    }
};

template <class F, bool IS_SHARED>
__global__ static void __launch_bounds__(SERVING_THREADS, 1)
    infer_resident(const __grid_constant__ resident_work work, uint32_t answered) {
    resident_shared &shared = shared_memory<resident_shared>();
    uint4 *slabs = !IS_SHARED && work.scratch
                       ? work.scratch + blockIdx.x * resident_tile_vectors(work.served.net)
                       : shared.rest + work.served.w1_shared_vectors;
    const resident_block<F> block = {work, shared, bring_w1<IS_SHARED>(work.served, shared.rest),
                                     slabs, warp_index()};
    for (; block.wait_for_ring(answered); answered = shared.ring)
        for (size_t tile = blockIdx.x; tile < divide_up(work.images.count, TILE);
             tile += gridDim.x) {
            if (tile != blockIdx.x)
                __syncthreads();
            block.bring_tile(shared.set, tile);
            __syncthreads();
            block.answer_tile(tile);
        }
}
