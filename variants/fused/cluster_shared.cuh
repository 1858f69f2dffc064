/* The roles in a cluster, and the shared memory through which they talk.
 *
 * Window w's errors go out only after its sums have come in, and window w + 2's sums only after
 * those errors have. So two inboxes on each side are enough, and no sender ever waits for room. */
#pragma once

#include "window.cuh"

enum {
    /* Each of these has a tile of the hidden units. A smaller cluster leaves out the last pairs of
     * them. The serial block comes after those that there are. */
    WIDE_BLOCKS = UNIT_MULTIPLE / TILE,
    CLUSTER_BLOCKS = WIDE_BLOCKS + 1,

    /* A wide block's warps. Every fourth warp has the same tensor core. */
    PRODUCT_WARPS = 4,
    ADDER_WARPS = 4,
    MOST_CHUNKS = 65,
    PIXEL_STAGES = 3,

    /* The serial block's. */
    UNIT_WARPS = 4,
    SOFTMAX_WARPS = 4,
    UNIT_TILES = WIDE_BLOCKS / UNIT_WARPS,

    HALF_TILES = WINDOW_TILES / 2,
    CLUSTER_THREADS = (PRODUCT_WARPS + ADDER_WARPS) * WARP
};

/* Three pieces leave less room. */
template <class F> constexpr int BRIEF_STAGES = F::PIECES == 1 ? 3 : 2;
template <class F> constexpr int CLASS_ROOM_TILES = F::PIECES == 1 ? MOST_CLASS_TILES : 1;
template <class F> constexpr int MOST_TURN_TILES = F::PIECES == 1 ? WINDOW_TILES : 1;

/* Whether no step has more than one turn. */
template <class F, int TILES> constexpr bool TURNS_END_STEPS = TILES == 1 && MOST_TURN_TILES<F> > 1;

/* A window's sums for 16 units, [row][unit]: the left and right half of each tile. */
using window_sums = float4[WINDOW_TILES][2][WARP];

template <class F> struct wide_shared {
    uint4 pixels[PIXEL_STAGES][MOST_CHUNKS][WINDOW], zeros[WINDOW];
    window_sums parts[PRODUCT_WARPS];
    operand_in_memory<F> errors[2][WINDOW_TILES]; /* [unit][row] */
    mailbox pixels_box[PIXEL_STAGES], errors_box[2];
};

template <class F> struct serial_shared {
    window_sums sums[2][WIDE_BLOCKS];
    window_brief<F> briefs[BRIEF_STAGES<F>];
    float4 logit_parts[2 * MOST_TURN_TILES<F>][CLASS_ROOM_TILES<F>][UNIT_WARPS][WARP];
    stored_errors<F> output_errors[MOST_TURN_TILES<F>][CLASS_ROOM_TILES<F>];
    struct {
        stored_tile<side::a> hidden[MOST_TURN_TILES<F>][F::PIECES];
        stored_tile<side::b> w2[CLASS_ROOM_TILES<F>][F::PIECES];
    } transposing[UNIT_WARPS][UNIT_TILES];
    /* A half of a window is a delivery of sums. */
    mailbox sums_box[2][2][UNIT_WARPS], briefs_box[BRIEF_STAGES<F>];
};

template <class F> union cluster_shared {
    wide_shared<F> wide;
    serial_shared<F> serial;
};

struct cluster_work : epoch_work {
    window_plan plan;
    window_buffers buffers;
    uint32_t clusters, wide_blocks;

    /* The lane's, of the 8 slots with that number. */
    template <int CLASS_TILES> DEVICE float4 *logits_of(size_t half) const {
        return &buffers.logits[half * CLASS_TILES * WARP + lane_index()];
    }

    DEVICE uint32_t first_unit_of(uint32_t wide_block) const {
        return (cluster_number() * wide_blocks + wide_block) * TILE;
    }
};

/* Counts off a step's turns. */
struct turn_counter {
    uint32_t slots = 0;

    template <class F, int TILES> DEVICE bool ends_step(const window_plan &plan) {
        if (TURNS_END_STEPS<F, TILES>)
            return true;
        slots = slots + TILES * TILE == plan.group_slots ? 0 : slots + TILES * TILE;
        return slots == 0;
    }
};

template <int TILES> constexpr int BUSY_SOFTMAX_WARPS = TILES == 1 ? 2 : SOFTMAX_WARPS;
template <int TILES> using logits_ready = warp_barrier<1, UNIT_WARPS + BUSY_SOFTMAX_WARPS<TILES>>;
template <int TILES> using errors_ready = warp_barrier<2, UNIT_WARPS + BUSY_SOFTMAX_WARPS<TILES>>;

template <class F> DEVICE static void fetch_brief(const cluster_work &work, uint32_t window) {
    serial_shared<F> &shared = shared_memory<serial_shared<F>>();
    const uint32_t stage = window % BRIEF_STAGES<F>, bytes = sizeof(window_brief<F>);
    const auto *brief = (const window_brief<F> *)work.buffers.briefs + window;
    if (window < work.plan.windows)
        mailbox_fetch(&shared.briefs_box[stage], &shared.briefs[stage], brief, bytes);
}

template <class F> DEVICE static void wait_for_brief(uint32_t window) {
    mailbox_wait(&shared_memory<serial_shared<F>>().briefs_box[window % BRIEF_STAGES<F>],
                 window / BRIEF_STAGES<F>);
}

template <class F> DEVICE static const window_brief<F> &brief_of(uint32_t window) {
    return shared_memory<serial_shared<F>>().briefs[window % BRIEF_STAGES<F>];
}
