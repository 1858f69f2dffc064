/* What a codec is written against. A buffer is rows of values, and each row is encoded on its own.
 * A codec is one header, in the C that nvcc takes too, so that a CPU and a GPU run the same text.
 * Its folder is its kind, and its file's name is its name, NAME below.
 *
 * element/ converts each value on access. A code has 4, 8, 16 or 32 bits.
 *
 *   enum { NAME_IS_EXACT = ..., NAME_BITS = ... };
 *   uint32_t NAME_encode(struct row_shape shape, float value);
 *   float NAME_decode(struct row_shape shape, uint32_t code);
 *
 * local/ has a block decode a row into its shared memory. global/ has many rows decoded at once
 * into a scratch area that all blocks share, which suits a format that must be read in sequence.
 *
 *   enum { NAME_IS_EXACT = ... };
 *   size_t NAME_bytes(struct row_shape shape, const float *values);   for NULL, the most
 *   void NAME_encode(struct row_shape shape, const float *values, uint8_t *code, struct lane lane);
 *   void NAME_decode(struct row_shape shape, const uint8_t *code, float *values, struct lane lane);
 *
 * A row's code starts on a multiple of 4 bytes. All lanes make the same call with no barrier, so no
 * two may write one byte. NAME_IS_EXACT promises that every value comes back bit for bit. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define CODEC_FUNCTION __host__ __device__ static inline
#else
#define CODEC_FUNCTION static inline
#endif

/* No value is negative. */
struct row_shape {
    uint32_t columns;
    float most;     /* a codec with a fixed range clamps to this */
    bool has_bytes; /* every value is a whole number up to 255 */
};

/* One of the threads that share a row. A CPU has one. */
struct lane {
    uint32_t index, count;
};

CODEC_FUNCTION uint32_t codec_bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

CODEC_FUNCTION float codec_float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The nearest of 0 to `top` steps. NAN becomes 0. */
CODEC_FUNCTION uint32_t codec_level(float value, float step, uint32_t top) {
    float level = value / step + 0.5F;
    level = level > 0 ? level : 0;
    return (uint32_t)(int32_t)(level < (float)top ? level : (float)top);
}

/* Values that are kept as they are, in a byte each if the buffer has only those. */
CODEC_FUNCTION size_t codec_plain_bytes(struct row_shape shape) {
    return shape.has_bytes ? 1 : sizeof(float);
}

CODEC_FUNCTION void codec_put_plain(struct row_shape shape, uint8_t *list, size_t i, float value) {
    if (shape.has_bytes)
        list[i] = (uint8_t)value;
    else
        ((float *)list)[i] = value;
}

CODEC_FUNCTION float codec_get_plain(struct row_shape shape, const uint8_t *list, size_t i) {
    return shape.has_bytes ? (float)list[i] : ((const float *)list)[i];
}

/* Code `i` of a row of them. Two codes of 4 bits share a byte, the first in its low half. */
CODEC_FUNCTION uint32_t codec_get_code(const uint8_t *row, size_t i, int bits) {
    return bits == 32   ? ((const uint32_t *)row)[i]
           : bits == 16 ? ((const uint16_t *)row)[i]
           : bits == 8  ? row[i]
                        : (uint32_t)(row[i / 2] >> (i % 2 * 4)) & 15;
}

/* With 4 bits, an even code comes first and clears its neighbour. */
CODEC_FUNCTION void codec_put_code(uint8_t *row, size_t i, int bits, uint32_t code) {
    if (bits == 32)
        ((uint32_t *)row)[i] = code;
    else if (bits == 16)
        ((uint16_t *)row)[i] = (uint16_t)code;
    else if (bits == 8)
        row[i] = (uint8_t)code;
    else
        row[i / 2] = (uint8_t)(i % 2 ? row[i / 2] | code << 4 : code);
}

/* Columns are often taken 32 at a time. */
enum { CODEC_GROUP = 32 };

CODEC_FUNCTION uint32_t codec_groups(struct row_shape shape) {
    return (shape.columns + CODEC_GROUP - 1) / CODEC_GROUP;
}

CODEC_FUNCTION uint32_t codec_group_size(struct row_shape shape, size_t group) {
    size_t left = shape.columns - group * CODEC_GROUP;
    return (uint32_t)(left < CODEC_GROUP ? left : (size_t)CODEC_GROUP);
}
