/* The serial block: all that one step must finish before the next can start. A turn is the TILES
 * tiles that go through it together:
 *
 *   unit warps      relu, and their units' parts of the logits         -> logits_ready
 *   softmax warps   add the parts, and make the output errors          -> errors_ready
 *   unit warps      hidden errors, their effect on the next turn's sums, and W2's update
 *
 * The latency of that chain bounds it. So each kind of warp does the rest of its work while it
 * waits for the other: the errors' effect on later turns, the transposes, and b2. */
#pragma once

#include "cluster_softmax.cuh"
#include "cluster_units.cuh"

template <class F> DEVICE static void serial_set_up() {
    serial_shared<F> &shared = shared_memory<serial_shared<F>>();
    if (threadIdx.x < BRIEF_STAGES<F>)
        mailbox_create(&shared.briefs_box[threadIdx.x]);
    if (threadIdx.x < 4 * UNIT_WARPS)
        mailbox_create(&shared.sums_box[threadIdx.x % 2][threadIdx.x / 2 % 2][threadIdx.x / 4]);
}

template <class F, int TILES, int CLASS_TILES>
DEVICE static void serial_run(const cluster_work &work) {
    serial_shared<F> &shared = shared_memory<serial_shared<F>>();
    const uint32_t warp = warp_index();
    if (threadIdx.x == 0)
        for (uint32_t window = 0; window < BRIEF_STAGES<F> - 1; window++)
            fetch_brief<F>(work, window);
    __syncwarp();
    const bool has_wide_blocks = warp * UNIT_TILES < work.wide_blocks;
    if (warp < UNIT_WARPS && TILES == 1 && work.plan.group_steps > 1)
        unit_warp<F, TILES, TILES == 1, CLASS_TILES>{work, shared, warp, has_wide_blocks}.run();
    else if (warp < UNIT_WARPS)
        unit_warp<F, TILES, false, CLASS_TILES>{work, shared, warp, has_wide_blocks}.run();
    else if (warp < UNIT_WARPS + BUSY_SOFTMAX_WARPS<TILES>)
        softmax_warp<F, TILES, CLASS_TILES>{work, shared, warp - UNIT_WARPS, cluster_number()}
            .run();
}

template <class F, int CLASS_TILES> DEVICE static void serial_run(const cluster_work &work) {
    if (MOST_TURN_TILES<F> == 1 || work.plan.turn_tiles == 1) {
        serial_run<F, 1, CLASS_TILES>(work);
    } else if constexpr (MOST_TURN_TILES<F> > 1) {
        if (work.plan.turn_tiles == HALF_TILES)
            serial_run<F, HALF_TILES, CLASS_TILES>(work);
        else
            serial_run<F, WINDOW_TILES, CLASS_TILES>(work);
    }
}
