/* The roles in the cluster, and the shared memory through which they talk.
 *
 * Window w's errors go out only after its sums have come in, and window w + 2's sums only after
 * those errors have. So two inboxes on each side are enough, and no sender ever waits for room. */
#pragma once

#include "ptx_sync.cuh"
#include "window.cuh"

enum {
    /* Block b of these has tile b of the hidden units. A smaller cluster leaves out the last pairs
     * of them. The serial block comes after those that there are. */
    WIDE_BLOCKS = UNIT_MULTIPLE / TILE,
    CLUSTER_BLOCKS = WIDE_BLOCKS + 1,

    /* A wide block's warps. Every fourth warp has the same tensor core, so each core gets one
     * product warp of each length, and one adder. */
    LONG_WARPS = 4,
    PRODUCT_WARPS = 2 * LONG_WARPS,
    ADDER_WARPS = 4,
    LONG_CHUNKS = 7,
    SHORT_CHUNKS = 6,
    MOST_CHUNKS = LONG_WARPS * (LONG_CHUNKS + SHORT_CHUNKS),

    /* The serial block's warps: first one for every 8 slots, then these. */
    SOFTMAX_WARPS = WINDOW / QUARTER,
    UNIT_WARPS = 4,
    UNIT_TILES = WIDE_BLOCKS / UNIT_WARPS,

    CLUSTER_THREADS = (SOFTMAX_WARPS + UNIT_WARPS) * WARP,
    STAGES = 3
};

static_assert(PRODUCT_WARPS + ADDER_WARPS == CLUSTER_THREADS / WARP, "every warp has a role");

/* A window's sums for 16 units, [row][unit]: the left and right half of each tile. */
using window_sums = float4[WINDOW_TILES][2][WARP];

struct wide_shared {
    uint4 pixels[STAGES][MOST_CHUNKS][WINDOW];
    window_sums parts[PRODUCT_WARPS];
    tile errors[2][WINDOW_TILES][WARP]; /* [unit][row] */
    mailbox pixels_box[STAGES], errors_box[2];
};

struct serial_shared {
    window_sums sums[2][WIDE_BLOCKS];
    window_brief briefs[STAGES];
    float4 logit_parts[SOFTMAX_WARPS][UNIT_WARPS][WARP];
    stored_tile<side::b> output_errors[WINDOW_TILES]; /* [row][class] */
    struct {
        stored_tile<side::a> hidden[WINDOW_TILES];
        stored_tile<side::b> w2;
    } transposing[UNIT_WARPS][UNIT_TILES];
    mailbox sums_box[2][UNIT_WARPS], briefs_box[STAGES];
};

union cluster_shared {
    wide_shared wide;
    serial_shared serial;
};

struct cluster_work : epoch_work {
    window_plan plan;
    window_buffers buffers;

    /* False for the first of a step's two windows. */
    DEVICE bool ends_step(uint32_t window) const {
        return plan.group_slots <= WINDOW || window % 2;
    }
};
