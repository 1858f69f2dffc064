/* How an encoded buffer lies in one piece of memory, on the host or on a device. */
#pragma once

#include "catalog.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a variant keeps. Rows are read in order of position, `batch` at a time, from position 0. */
struct buffer {
    struct row_shape shape;
    uint32_t rows, batch;
    const uint8_t *pixels; /* its values, which never change; or NULL if kernels write it */
};

/* First the rows' codes. Then, if those differ in size, where each starts and where the last ends,
 * in words of 4 bytes. Then, for a global codec, the scratch area. */
struct layout {
    enum codec_number codec;
    enum codec_kind kind;
    struct row_shape shape;
    uint32_t rows;
    uint32_t chunk_rows; /* that the scratch area holds: whole batches, or all rows */
    size_t row_bytes;    /* 0 if they differ */
    size_t starts_at, scratch_at, bytes;
};

/* The scratch area takes at most `scratch_bytes`, or one batch if that is more. `row` has room for
 * one row. Rows are packed where that saves room; else each has the most that it can need. */
void layout_plan(struct layout *layout, enum codec_number codec, const struct buffer *buffer,
                 size_t scratch_bytes, float *row);

/* Fills the first `scratch_at` bytes of `memory`. `rows` has room for two. Returns whether every
 * value that the buffer will ever hold comes back as it was. */
bool layout_encode(const struct layout *layout, const struct buffer *buffer, uint8_t *memory,
                   float *rows);

CODEC_FUNCTION size_t layout_start(const struct layout *layout, const uint8_t *memory, size_t row) {
    return layout->row_bytes
               ? row * layout->row_bytes
               : ((const uint32_t *)(memory + layout->starts_at))[row] * sizeof(uint32_t);
}

/* Where the row at that position of the order is, while its chunk is decoded. */
CODEC_FUNCTION float *layout_scratch(const struct layout *layout, uint8_t *memory,
                                     size_t position) {
    return (float *)(memory + layout->scratch_at) +
           position % layout->chunk_rows * layout->shape.columns;
}

#ifdef __cplusplus
}
#endif
