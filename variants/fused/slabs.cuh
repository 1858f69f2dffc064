/* Pixels in the order in which a warp multiplies them. A slab is 16 rows of 32 inputs, or two
 * chunks. A lane has its top and bottom word of the first chunk, then those of the second. */
#pragma once

#include "problem.cuh"
#include "tile.cuh"

enum { SLAB = 2 * TILE };

using pixel_slab = uint4[WARP];

__host__ __device__ static inline uint32_t slabs_of(const network &net) {
    return net.first.stride / SLAB;
}

/* word(is the bottom row, input) gives the four pixels from that input on. */
template <class Word> DEVICE static uint4 lane_of_slab(uint32_t slab, Word word) {
    const uint32_t input = slab * SLAB + 4 * lane_pair();
    return {word(false, input), word(true, input), word(false, input + TILE),
            word(true, input + TILE)};
}

/* [row][input] */
DEVICE static tile chunk_of(uint4 slab, int second) {
    return second ? tile_of_pixels(slab.z, slab.w) : tile_of_pixels(slab.x, slab.y);
}

/* [input][row], once each word of the slab has been through matrix_transposed(). */
DEVICE static tile transposed_chunk_of(uint4 slab, int second) {
    return second ? tile_of_pixels_transposed(slab.z, slab.w)
                  : tile_of_pixels_transposed(slab.x, slab.y);
}
