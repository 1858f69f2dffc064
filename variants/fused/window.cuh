/* Windows: their layout, the kernel that fills them before an epoch, and the one that scores them.
 *
 * A step changes W1 by -(rate / batch) D' X, where D is its hidden errors. So it changes the sums
 * of a later row x by -(rate / batch) (x X') D. The factors x X' depend only on the data and the
 * order, so the whole card works them out before training starts. */
#pragma once

#include "cluster.cuh"
#include "tile.cuh"

enum {
    WINDOW_TILES = 4,
    WINDOW = WINDOW_TILES * TILE,
    PREPARE_WARPS = 16,
    PREPARE_THREADS = PREPARE_WARPS * WARP
};

constexpr uint32_t NO_ROW = UINT32_MAX;

struct slot_brief {
    uint32_t label; /* NO_ROW in an empty slot */
    float weight;   /* of its errors: GAIN, more in the short last batch, and 0 in an empty slot */
};

/* All that the serial block needs to know of a window. */
struct window_brief {
    /* [i][j] is how the errors of tile j change the sums of tile i, with zeros where j's row is not
     * of an earlier step. j counts from the start of the window before. */
    tile effects[WINDOW_TILES][2 * WINDOW_TILES][WARP];
    slot_brief slots[WINDOW];
};

static inline window_plan window_plan_for(uint32_t inputs, uint32_t count, uint32_t batch) {
    const uint32_t steps = batch <= TILE ? TILE / batch : 1;
    const uint32_t slots = batch <= TILE       ? (uint32_t)TILE
                           : batch <= 2 * TILE ? 2 * TILE
                                               : divide_up<uint32_t>(batch, WINDOW) * WINDOW;
    const size_t groups = divide_up<uint32_t>(count, steps * batch);
    return {slots, steps, (uint32_t)divide_up(groups * slots, WINDOW),
            divide_up<uint32_t>(inputs + 1, TILE)};
}

/* The position in the epoch's order of the row in that slot, or NO_ROW. */
DEVICE static uint32_t slot_position(const epoch_work &work, const window_plan &plan,
                                     uint32_t slot) {
    const uint32_t group_rows = plan.group_steps * work.batch, place = slot % plan.group_slots;
    const uint32_t position = slot / plan.group_slots * group_rows + place;
    return place < group_rows && position < work.count ? position : NO_ROW;
}

/* The window before, then the block's own. */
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
                                 window_brief *brief, uint32_t slot) {
    prepare_shared &shared = shared_memory<prepare_shared>();
    const bool exists = blockIdx.x > 0 || slot >= WINDOW;
    const uint32_t position =
        exists ? slot_position(work, plan, blockIdx.x * WINDOW + slot - WINDOW) : NO_ROW;
    slot_brief described = {NO_ROW, 0};
    shared.rows[slot] = shared.steps[slot] = NO_ROW;
    if (position != NO_ROW) {
        const uint32_t step = position / work.batch, row = work.order[position];
        const uint32_t step_rows = min(work.batch, work.count - step * work.batch);
        shared.rows[slot] = row;
        shared.steps[slot] = step;
        described = {work.labels[row], F::GAIN * (float)work.batch / (float)step_rows};
    }
    if (slot >= WINDOW)
        brief->slots[slot - WINDOW] = described;
}

/* One tile of window_brief::effects, from exact products of bytes. */
template <class F> DEVICE static tile effect_of(const epoch_work &work, uint32_t i, uint32_t j) {
    const prepare_shared &shared = shared_memory<prepare_shared>();
    const uint32_t *later = &shared.steps[WINDOW + i * TILE],
                   *earlier = &shared.steps[(size_t)j * TILE];
    if (earlier[0] >= later[TILE - 1])
        return {};
    const uint32_t pitch = prepare_pitch(work.net.first.stride);
    const uint4 *own = &shared.pixels[lane_index() % TILE * pitch + lane_index() / TILE];
    int4 left = {}, right = {};
#pragma unroll 5
    for (uint32_t chunk = 0; chunk < pitch - 1; chunk += 2) {
        const uint4 a = load_matrices(&own[(WINDOW + i * TILE) * pitch + chunk]);
        const uint4 b = load_matrices(&own[j * TILE * pitch + chunk]);
        mma_bytes(left, a, b.x, b.z);
        mma_bytes(right, a, b.y, b.w);
    }
    const float scale = -work.rate / (float)work.batch / (255 * 255);
    auto pair = [&](int first, int second, uint32_t bottom, uint32_t column) {
        const uint32_t step = later[bottom + lane_row()];
        column += 2 * lane_pair();
        return F::pair(earlier[column] < step ? (float)first * scale / F::GAIN : 0,
                       earlier[column + 1] < step ? (float)second * scale / F::GAIN : 0);
    };
    return {pair(left.x, left.y, 0, 0), pair(left.z, left.w, QUARTER, 0),
            pair(right.x, right.y, 0, QUARTER), pair(right.z, right.w, QUARTER, QUARTER)};
}

/* A block for each window. Memory bandwidth bounds it. */
template <class F>
__global__ static void __launch_bounds__(PREPARE_THREADS, 2)
    prepare_windows(epoch_work work, window_plan plan, window_buffers buffers) {
#if __CUDA_ARCH__ >= 900 && CLUSTER_IS_BUILT
    prepare_shared &shared = shared_memory<prepare_shared>();
    window_brief *brief = &buffers.briefs[blockIdx.x];
    const uint32_t stride = work.net.first.stride, pitch = prepare_pitch(stride);
    if (threadIdx.x < 2 * WINDOW)
        describe_slot<F>(work, plan, brief, threadIdx.x);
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
        gathered[i] = shared.pixels[(WINDOW + i % WINDOW) * pitch + i / WINDOW];
    for (uint32_t task = warp; task < 2 * WINDOW_TILES * WINDOW_TILES; task += PREPARE_WARPS) {
        const uint32_t i = task % WINDOW_TILES, j = task / WINDOW_TILES;
        brief->effects[i][j][lane_index()] = effect_of<F>(work, i, j);
    }
#endif
}

/* The epoch's loss and accuracy, from the logits that training left. A thread takes a slot. */
__global__ static void score_windows(epoch_work work, window_plan plan, window_buffers buffers) {
    const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    tally sums = {0, 0};
    for (size_t slot = thread; slot < (size_t)plan.windows * WINDOW;
         slot += (size_t)gridDim.x * blockDim.x) {
        const uint32_t label = buffers.briefs[slot / WINDOW].slots[slot % WINDOW].label;
        const float *logits = &buffers.logits[slot * TILE];
        if (label == NO_ROW)
            continue;
        uint32_t best = 0;
        for (uint32_t c = 1; c < work.net.second.outputs; c++)
            best = logits[c] > logits[best] ? c : best;
        float sum = 0;
        for (uint32_t c = 0; c < work.net.second.outputs; c++)
            sum += expf(logits[c] - logits[best]);
        sums.loss += logf(sum) + logits[best] - logits[label];
        sums.correct += best == label;
    }
    warp_store_tally(sums, &work.tallies[thread / WARP]);
}
