/* How a kernel reaches a buffer that has a codec. A block takes one row at a time:
 *
 *   stored_row row = storage_open(buffer, order, position);     or storage_open_blank()
 *   storage_get(row, column), storage_set(row, column, value)   from any of its threads
 *   storage_close(row);                                         if it wrote
 *
 * All threads open and close. The launch gives storage_tile_bytes() of shared memory. Nothing of
 * that depends on the codec, which is the same for all threads, so no warp diverges on it. */
#pragma once

#include "storage.h"

extern __shared__ float storage_tile[];

static inline size_t storage_tile_bytes(const storage &of) {
    return of.layout.kind == CODEC_LOCAL ? of.layout.shape.columns * sizeof(float) : 0;
}

struct stored_row {
    codec_number codec;
    codec_kind kind;
    row_shape shape;
    uint8_t *code;
    float *values; /* in the tile or the scratch area; element-wise codecs have none */
};

/* One expression for each codec of a list, of which only the row's own is run. */
#define STORAGE_DECODE_ROW(name)                                                                   \
    if (row.codec == CODEC_##name)                                                                 \
        name##_decode(row.shape, row.code, row.values, own);
#define STORAGE_ENCODE_ROW(name)                                                                   \
    if (row.codec == CODEC_##name)                                                                 \
        name##_encode(row.shape, row.values, row.code, own);
#define STORAGE_GET(name)                                                                          \
    if (row.codec == CODEC_##name)                                                                 \
        return name##_decode(row.shape, codec_get_code(row.code, column, name##_BITS));
#define STORAGE_SET(name)                                                                          \
    if (row.codec == CODEC_##name)                                                                 \
        return storage_put_code(row.code, column, name##_BITS, name##_encode(row.shape, value));

/* The row at that position of `order`, or with NULL the row of that number, with no value yet. */
__device__ static inline stored_row storage_open_blank(const storage &of, const uint32_t *order,
                                                       size_t position) {
    const layout &plan = of.layout;
    return {plan.codec, plan.kind, plan.shape,
            of.memory + layout_start(&plan, of.memory, order ? order[position] : position),
            plan.kind == CODEC_GLOBAL ? layout_scratch(&plan, of.memory, position) : storage_tile};
}

/* For a global codec, storage_decode_chunk has run. */
__device__ static inline stored_row storage_open(const storage &of, const uint32_t *order,
                                                 size_t position) {
    const stored_row row = storage_open_blank(of, order, position);
    const lane own = {threadIdx.x, blockDim.x};
    if (row.kind == CODEC_LOCAL) {
        LOCAL_CODECS(STORAGE_DECODE_ROW)
        __syncthreads();
    }
    return row;
}

__device__ static inline float storage_get(const stored_row &row, size_t column) {
    ELEMENT_CODECS(STORAGE_GET)
    return row.values[column];
}

/* Another thread may be writing the other half of the byte. */
__device__ static inline void storage_put_code(uint8_t *row, size_t i, int bits, uint32_t code) {
    if (bits > 4)
        return codec_put_code(row, i, bits, code);
    atomicAnd((uint32_t *)row + i / 8, ~(15U << (i % 8 * 4)));
    atomicOr((uint32_t *)row + i / 8, code << (i % 8 * 4));
}

__device__ static inline void storage_set(const stored_row &row, size_t column, float value) {
    ELEMENT_CODECS(STORAGE_SET)
    row.values[column] = value;
}

/* For a global codec, storage_encode_chunk is still to run. */
__device__ static inline void storage_close(const stored_row &row) {
    const lane own = {threadIdx.x, blockDim.x};
    if (row.kind == CODEC_LOCAL) {
        __syncthreads();
        LOCAL_CODECS(STORAGE_ENCODE_ROW)
    }
}

/* Positions from *first on, in an order. Both are on the device, so that one graph serves every
 * step. NULL is the order 0, 1, 2, and position 0. */
struct storage_place {
    const uint32_t *order, *first;
};

__device__ static inline uint32_t storage_first(storage_place at) {
    return at.first ? *at.first : 0;
}

/* A block of one warp for each row of the scratch area. It is launched before every read, and does
 * nothing unless a chunk starts there. The order has a valid entry for each of the buffer's rows,
 * even past the end of a short epoch. */
__global__ static void storage_decode_chunk(storage of, storage_place at) {
    const size_t first = storage_first(at), position = first + blockIdx.x;
    if (first % of.layout.chunk_rows != 0 || position >= of.layout.rows)
        return;
    const stored_row row = storage_open_blank(of, at.order, position);
    const lane own = {threadIdx.x, blockDim.x};
    GLOBAL_CODECS(STORAGE_DECODE_ROW)
}

/* A block of one warp for each of the first rows. */
__global__ static void storage_encode_chunk(storage of) {
    const stored_row row = storage_open_blank(of, nullptr, blockIdx.x);
    const lane own = {threadIdx.x, blockDim.x};
    GLOBAL_CODECS(STORAGE_ENCODE_ROW)
}
