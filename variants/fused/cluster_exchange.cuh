/* How the clusters of a wide network add up their parts of the logits: one trip through L2.
 *
 * Each softmax warp posts its part, and polls for those of the same warp in every cluster. The last
 * bit of each number says which turn it is of, so nothing is fenced or cleared. Turns alternate
 * between two places: a warp can be only one turn ahead of another, whose part it needs. */
#pragma once

#include "ptx_sync.cuh"
#include "tile.cuh"

enum { MOST_CLUSTERS = 8, MOST_CLASS_TILES = 3, MOST_TURN_HALVES = 8 };

/* An epoch starts with all zeros. */
struct logit_exchange {
    uint4 parts[2][MOST_TURN_HALVES * MOST_CLASS_TILES][MOST_CLUSTERS][WARP];
};

struct exchange_turn {
    logit_exchange &post;
    uint32_t turn, clusters;

    DEVICE uint32_t stamp() const {
        return ~turn / 2 % 2;
    }

    DEVICE uint4 *place(uint32_t item) const {
        return &post.parts[turn % 2][item][0][lane_index()];
    }

    DEVICE void send(uint32_t item, uint32_t cluster, float4 part) const {
        const uint4 bits = as_words(part);
        auto stamped = [&](uint32_t word) { return (word & ~1U) | stamp(); };
        store_relaxed(place(item) + (size_t)cluster * WARP,
                      uint4{stamped(bits.x), stamped(bits.y), stamped(bits.z), stamped(bits.w)});
    }

    /* Every cluster gets the same bits. */
    template <int COUNT> DEVICE void receive(uint32_t first_item, float4 *sums) const {
        const uint4 *first = place(first_item);
        uint4 parts[COUNT][MOST_CLUSTERS] = {};
        uint32_t stale;
        do {
            stale = 0;
#pragma unroll
            for (uint32_t i = 0; i < COUNT * MOST_CLUSTERS; i++)
                if (i % MOST_CLUSTERS < clusters)
                    load_relaxed(parts[i / MOST_CLUSTERS][i % MOST_CLUSTERS],
                                 first + (size_t)i * WARP);
#pragma unroll
            for (uint32_t i = 0; i < COUNT * MOST_CLUSTERS; i++) {
                const uint4 v = parts[i / MOST_CLUSTERS][i % MOST_CLUSTERS];
                const uint32_t now = stamp();
                if (i % MOST_CLUSTERS < clusters)
                    stale |= (v.x ^ now) | (v.y ^ now) | (v.z ^ now) | (v.w ^ now);
            }
        } while (__any_sync(ALL_LANES, stale % 2 != 0));
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            float4 numbers[MOST_CLUSTERS];
#pragma unroll
            for (int c = 0; c < MOST_CLUSTERS; c++)
                numbers[c] = as_floats(parts[i][c]);
            sums[i] = sum_of<MOST_CLUSTERS>(numbers, 1);
        }
    }
};
