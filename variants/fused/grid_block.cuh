/* A block of the grid path: its warps, its shared memory, and what it knows of a step. */
#pragma once

#include "grid_handover.cuh"
#include "row_softmax.cuh"
#include "slabs.cuh"

#include <type_traits>

enum { WORKERS = TALLY_WARPS, MOST_ABREAST = 4, MOST_PARTS = 8, CLASS_TILES_AT_ONCE = 3 };

static_assert(MOST_ABREAST * SLAB == UNIT_MULTIPLE, "no task may pass the last unit");

template <class F> struct grid_shared {
    /* The workers split the depth of a product between them, and add their parts up through this.
     */
    float4 parts[WORKERS][MOST_PARTS][2][WARP];
    stored_errors<F> output_errors[CLASS_TILES_AT_ONCE];
};

enum { PARTS_APART = MOST_PARTS * 2 * WARP };

using workers_meet = warp_barrier<1, WORKERS>;
using step_done = warp_barrier<2, WORKERS + 2>; /* with the keeper and the gatherer */

struct batch_rows {
    pixel_slab *pixels;
    uint32_t count;

    DEVICE uint32_t tiles() const {
        return divide_up<uint32_t>(count, TILE);
    }
};

struct grid_step {
    const network &net;
    const grid_buffers &buffers;
    parcels now;
    batch_rows rows;
    uint32_t worker;

    DEVICE uint32_t unit_tiles() const {
        return net.units / TILE;
    }
    DEVICE uint32_t class_tiles() const {
        return net.class_room / TILE;
    }
    /* In `hidden` and `hidden_errors`. */
    DEVICE uint32_t index_of(uint32_t unit_tile, uint32_t row_tile) const {
        return (unit_tile / 2 * buffers.row_tiles + row_tile) * 2 + unit_tile % 2;
    }
};

/* A worker's place: which of the units it has, and which share of the depth. */
template <class F> struct crew {
    uint32_t worker, abreast;

    DEVICE uint32_t column() const {
        return worker & (abreast - 1);
    }
    DEVICE uint32_t share() const {
        return worker >> abreast / 2;
    }
    DEVICE uint32_t shares() const {
        return WORKERS >> abreast / 2;
    }

    /* Calls take(first, count) for the worker's share of `all`, at most `most` at once. */
    template <class Take> DEVICE void share_out(uint32_t all, uint32_t most, Take take) const {
        const uint32_t each = (all + shares() - 1) >> (3 - abreast / 2);
        const uint32_t end = min(all, (share() + 1) * each);
#pragma unroll 1
        for (uint32_t first = share() * each; first < end; first += most)
            take(first, end - first);
    }

    template <int COUNT> DEVICE void hand_in(const tile_sums (&own)[COUNT]) const {
        auto &parts = shared_memory<grid_shared<F>>().parts[worker];
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            parts[i][0][lane_index()] = own[i].left;
            parts[i][1][lane_index()] = own[i].right;
        }
    }

    /* Once the workers have met. */
    DEVICE tile_sums total(uint32_t of_column, uint32_t i) const {
        const float4 *left = &shared_memory<grid_shared<F>>().parts[of_column][i][0][lane_index()];
        auto both = [&](auto count) {
            constexpr int COUNT = decltype(count)::value, APART = WORKERS / COUNT * PARTS_APART;
            return tile_sums{sum_of<COUNT>(left, APART), sum_of<COUNT>(left + WARP, APART)};
        };
        return abreast == 1   ? both(std::integral_constant<int, WORKERS>{})
               : abreast == 2 ? both(std::integral_constant<int, WORKERS / 2>{})
                              : both(std::integral_constant<int, WORKERS / 4>{});
    }
};
