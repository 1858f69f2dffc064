/* A block of the grid path: its warps, its shared memory, and what it knows of a step. */
#pragma once

#include "grid_handover.cuh"
#include "tile.cuh"

enum {
    WORKERS = TALLY_WARPS,
    WORKER_THREADS = WORKERS * WARP,
    /* A NARROW network has no more than the least room for units and classes. */
    NARROW_W2_STRIDE = UNIT_MULTIPLE + INPUT_MULTIPLE,
    NARROW_W2_VECTORS = CLASS_MULTIPLE * NARROW_W2_STRIDE / 4
};

struct grid_shared {
    /* The workers split the depth of a product between them, and add their parts up through this.
     */
    float4 parts[WORKERS][SLAB * SLAB / 4];
    uint4 narrow_w2[NARROW_W2_VECTORS];
};

using workers_meet = warp_barrier<1, WORKERS>;
using step_done = warp_barrier<2, WORKERS + 2>; /* with the keeper and the gatherer */

/* The rows of one step, or some test rows. Pixels may be read up to OVERRUN rows past their end. */
enum { OVERRUN = 1024 };

struct batch_rows {
    uint8_t *pixels; /* the first row's first slab */
    size_t slab_bytes;
    uint32_t count;

    DEVICE uint8_t *pixels_of(uint32_t row, uint32_t slab) const {
        return pixels + slab * slab_bytes + (size_t)row * SLAB;
    }
};

struct grid_step {
    const network &net;
    const grid_buffers &buffers;
    parcels now;
    batch_rows rows;
    uint32_t worker;

    DEVICE uint32_t input_slabs() const {
        return net.first.stride / SLAB;
    }

    DEVICE uint16_t *hidden_errors_of(uint32_t piece, uint32_t unit, uint32_t row) const {
        const size_t slab = piece * (net.units / SLAB) + unit / SLAB;
        return &now.hidden_errors[(slab * buffers.row_room + row) * SLAB + unit % SLAB];
    }
};

DEVICE static size_t w1_index(const network &net, uint32_t piece, uint32_t slab, uint32_t unit) {
    return (((size_t)piece * (net.first.stride / SLAB) + slab) * net.units + unit) * SLAB;
}
