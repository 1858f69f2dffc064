/* Runs, each a count of zeros, a count of other values, and those values. Where a run starts is
 * known only from the one before, so every lane walks them all, and the lanes share out each. */
#pragma once

#include "common/storage/codec.h"

enum { zero_runs_IS_EXACT = true, zero_runs_LONGEST = 255 };

/* How many values from `column` on are zeros, or are not. */
CODEC_FUNCTION uint32_t zero_runs_length(struct row_shape shape, const float *values, size_t column,
                                         bool of_zeros) {
    uint32_t length = 0;
    while (length < zero_runs_LONGEST && column + length < shape.columns &&
           (codec_bits_of(values[column + length]) == 0) == of_zeros)
        length++;
    return length;
}

/* Counts and values are all plain values. Returns how many; `code` may be NULL. */
CODEC_FUNCTION size_t zero_runs_write(struct row_shape shape, const float *values, uint8_t *code) {
    size_t at = 0;
    for (size_t column = 0; column < shape.columns;) {
        uint32_t zeros = zero_runs_length(shape, values, column, true);
        uint32_t others = zero_runs_length(shape, values, column + zeros, false);
        if (code) {
            codec_put_plain(shape, code, at, (float)zeros);
            codec_put_plain(shape, code, at + 1, (float)others);
            for (size_t i = 0; i < others; i++)
                codec_put_plain(shape, code, at + 2 + i, values[column + zeros + i]);
        }
        at += 2 + others;
        column += zeros + others;
    }
    return at;
}

/* At worst every other value is a zero, and two columns take three places. */
CODEC_FUNCTION size_t zero_runs_bytes(struct row_shape shape, const float *values) {
    return codec_plain_bytes(shape) *
           (values ? zero_runs_write(shape, values, NULL) : (size_t)shape.columns * 3 / 2 + 3);
}

CODEC_FUNCTION void zero_runs_encode(struct row_shape shape, const float *values, uint8_t *code,
                                     struct lane lane) {
    if (lane.index == 0)
        zero_runs_write(shape, values, code);
}

CODEC_FUNCTION void zero_runs_decode(struct row_shape shape, const uint8_t *code, float *values,
                                     struct lane lane) {
    for (size_t column = 0, at = 0; column < shape.columns;) {
        size_t zeros = (uint32_t)codec_get_plain(shape, code, at);
        size_t others = (uint32_t)codec_get_plain(shape, code, at + 1);
        for (size_t i = lane.index; i < zeros; i += lane.count)
            values[column + i] = 0;
        for (size_t i = lane.index; i < others; i += lane.count)
            values[column + zeros + i] = codec_get_plain(shape, code, at + 2 + i);
        at += 2 + others;
        column += zeros + others;
    }
}
