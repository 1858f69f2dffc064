/* Windows: their layout, and the kernel that fills them before an epoch.
 *
 * A step changes W1 by -(rate / batch) D' X, where D is its hidden errors. So it changes the sums
 * of a later row x by -(rate / batch) (x X') D. The factors x X' depend only on the data and the
 * order, so the whole card works them out before training starts. */
#pragma once

#include "cluster.cuh"
#include "cluster_exchange.cuh"
#include "row_softmax.cuh"

enum {
    WINDOW_TILES = 4,
    WINDOW = WINDOW_TILES * TILE,
    PREPARE_WARPS = 16,
    PREPARE_THREADS = PREPARE_WARPS * WARP
};

/* All that the serial block needs to know of a window. */
template <class F> struct window_brief {
    /* [j][i] is how the errors of tile j change the sums of tile i, with zeros where i's row is not
     * of a later step. i goes on into the next window. */
    operand_in_memory<F> effects[WINDOW_TILES][2 * WINDOW_TILES];
    /* The weight is GAIN, more in the short last batch, and 0 in an empty slot. */
    row_target slots[WINDOW];
};

static inline window_plan window_plan_for(uint32_t inputs, uint32_t count, uint32_t batch,
                                          uint32_t turn_tiles) {
    const uint32_t steps = batch <= TILE ? TILE / batch : 1;
    uint32_t slots = divide_up<uint32_t>(batch, turn_tiles * TILE) * turn_tiles * TILE;
    if (slots == 2 * WINDOW - TILE) /* some steps would reach into a third window */
        slots += TILE;
    const size_t groups = divide_up<uint32_t>(count, steps * batch);
    return {turn_tiles, slots, steps, (uint32_t)divide_up(groups * slots, WINDOW),
            divide_up<uint32_t>(inputs + 1, TILE)};
}

/* The position in the epoch's order of the row in that slot, or NO_ROW. */
DEVICE static uint32_t slot_position(const epoch_work &work, const window_plan &plan,
                                     uint32_t slot) {
    const uint32_t group_rows = plan.group_steps * work.batch, place = slot % plan.group_slots;
    const uint32_t position = slot / plan.group_slots * group_rows + place;
    return place < group_rows && position < work.count ? position : NO_ROW;
}

/* The block's own window, then the next. */
struct prepare_shared {
    uint32_t rows[2 * WINDOW], steps[2 * WINDOW];
    uint4 pixels[1]; /* [slot][prepare_pitch()] */
};

/* In chunks. It is odd, so that 8 rows of a chunk are in different banks. */
__host__ __device__ static inline uint32_t prepare_pitch(uint32_t stride) {
    return stride / TILE + 1;
}

static inline size_t prepare_shared_bytes(uint32_t stride) {
    return sizeof(prepare_shared) + sizeof(uint4) * 2 * WINDOW * prepare_pitch(stride);
}

template <class F>
DEVICE static void describe_slot(const epoch_work &work, const window_plan &plan,
                                 window_brief<F> *brief, uint32_t slot) {
    prepare_shared &shared = shared_memory<prepare_shared>();
    const uint32_t position = slot_position(work, plan, blockIdx.x * WINDOW + slot);
    row_target described = {NO_ROW, 0};
    shared.rows[slot] = shared.steps[slot] = NO_ROW;
    if (position != NO_ROW) {
        const uint32_t step = position / work.batch, row = work.order[position];
        const uint32_t step_rows = min(work.batch, work.count - step * work.batch);
        shared.rows[slot] = row;
        shared.steps[slot] = step;
        described = {work.labels[row], F::GAIN * (float)work.batch / (float)step_rows};
    }
    if (slot < WINDOW)
        brief->slots[slot] = described;
}

/* One tile of window_brief::effects, from exact products of bytes. */
template <class F>
DEVICE static operand<F> effect_of(const epoch_work &work, uint32_t j, uint32_t i) {
    const prepare_shared &shared = shared_memory<prepare_shared>();
    const uint32_t *later = &shared.steps[(size_t)i * TILE],
                   *earlier = &shared.steps[(size_t)j * TILE];
    if (earlier[0] >= later[TILE - 1])
        return {};
    const uint32_t pitch = prepare_pitch(work.net.first.stride);
    const uint4 *own = &shared.pixels[lane_index() % TILE * pitch + lane_index() / TILE];
    int4 left = {}, right = {};
#pragma unroll 5
    for (uint32_t chunk = 0; chunk < pitch - 1; chunk += 2) {
        const uint4 a = load_matrices(&own[i * TILE * pitch + chunk]);
        const uint4 b = load_matrices(&own[j * TILE * pitch + chunk]);
        mma_bytes(left, a, b.x, b.z);
        mma_bytes(right, a, b.y, b.w);
    }
    const float scale = -work.rate / (float)work.batch / (255 * 255);
    auto factors = [&](int4 sums, uint32_t column) {
        auto one = [&](int sum, uint32_t row, uint32_t next) {
            const bool is_later =
                earlier[column + 2 * lane_pair() + next] < later[row + lane_row()];
            return is_later ? (float)sum * scale / F::GAIN : 0;
        };
        return float4{one(sums.x, 0, 0), one(sums.y, 0, 1), one(sums.z, QUARTER, 0),
                      one(sums.w, QUARTER, 1)};
    };
    return narrowed<F>({factors(left, 0), factors(right, QUARTER)});
}

/* A block for each window. Memory bandwidth bounds it. */
template <class F>
__global__ static void __launch_bounds__(PREPARE_THREADS, 2)
    prepare_windows(epoch_work work, window_plan plan, window_buffers buffers) {
#if HAS_CLUSTERS
    prepare_shared &shared = shared_memory<prepare_shared>();
    window_brief<F> *brief = (window_brief<F> *)buffers.briefs + blockIdx.x;
    const uint32_t stride = work.net.first.stride, pitch = prepare_pitch(stride);
    if (threadIdx.x < 2 * WINDOW)
        describe_slot<F>(work, plan, brief, threadIdx.x);
    for (size_t i = (size_t)blockIdx.x * PREPARE_THREADS + threadIdx.x;
         i < sizeof(logit_exchange) / sizeof(uint4); i += (size_t)gridDim.x * PREPARE_THREADS)
        ((uint4 *)buffers.post)[i] = {};
    __syncthreads();

    const uint32_t warp = warp_index(), rows_a_warp = 2 * WINDOW / PREPARE_WARPS;
    for (uint32_t chunk = lane_index(); chunk < pitch - 1; chunk += WARP) {
        uint4 loaded[rows_a_warp] = {};
#pragma unroll
        for (uint32_t i = 0; i < rows_a_warp; i++) {
            const size_t row = shared.rows[warp * rows_a_warp + i];
            if (row != NO_ROW)
                loaded[i] = ((const uint4 *)&work.pixels[row * stride])[chunk];
        }
#pragma unroll
        for (uint32_t i = 0; i < rows_a_warp; i++)
            shared.pixels[(warp * rows_a_warp + i) * pitch + chunk] = loaded[i];
    }
    __syncthreads();

    uint4 *gathered = &buffers.pixels[(size_t)blockIdx.x * plan.chunks * WINDOW];
    for (uint32_t i = threadIdx.x; i < plan.chunks * WINDOW; i += PREPARE_THREADS)
        gathered[i] = shared.pixels[i % WINDOW * pitch + i / WINDOW];
    for (uint32_t task = warp; task < 2 * WINDOW_TILES * WINDOW_TILES; task += PREPARE_WARPS) {
        const uint32_t j = task % WINDOW_TILES, i = task / WINDOW_TILES;
        store_operand<F>(brief->effects[j][i], effect_of<F>(work, j, i));
    }
#endif
}
