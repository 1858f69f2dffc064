/* A bit for each column, set if its value is not zero, and then only those values. A lane takes a
 * group of 32 at a time, and finds its place in the list by counting what comes before. */
#pragma once

#include "common/storage/codec.h"

enum { zero_suppressed_IS_EXACT = true };

CODEC_FUNCTION uint32_t zero_suppressed_ones(uint32_t mask) {
#ifdef __CUDA_ARCH__
    return __popc(mask);
#else
    return (uint32_t)__builtin_popcount(mask);
#endif
}

CODEC_FUNCTION size_t zero_suppressed_bytes(struct row_shape shape, const float *values) {
    uint32_t kept = 0;
    for (size_t i = 0; i < shape.columns; i++)
        kept += !values || codec_bits_of(values[i]) != 0;
    return codec_groups(shape) * sizeof(uint32_t) + kept * codec_plain_bytes(shape);
}

CODEC_FUNCTION void zero_suppressed_encode(struct row_shape shape, const float *values,
                                           uint8_t *code, struct lane lane) {
    uint8_t *list = code + codec_groups(shape) * sizeof(uint32_t);
    size_t column = 0, kept = 0;
    for (size_t group = lane.index; group < codec_groups(shape); group += lane.count) {
        for (; column < group * CODEC_GROUP; column++)
            kept += codec_bits_of(values[column]) != 0;
        uint32_t mask = 0;
        for (uint32_t i = 0; i < codec_group_size(shape, group); i++, column++) {
            if (codec_bits_of(values[column]) != 0) {
                mask |= 1U << i;
                codec_put_plain(shape, list, kept++, values[column]);
            }
        }
        ((uint32_t *)code)[group] = mask;
    }
}

CODEC_FUNCTION void zero_suppressed_decode(struct row_shape shape, const uint8_t *code,
                                           float *values, struct lane lane) {
    const uint32_t *masks = (const uint32_t *)code;
    const uint8_t *list = code + codec_groups(shape) * sizeof *masks;
    size_t counted = 0, kept = 0;
    for (size_t group = lane.index; group < codec_groups(shape); group += lane.count) {
        for (; counted < group; counted++)
            kept += zero_suppressed_ones(masks[counted]);
        float *own = values + group * CODEC_GROUP;
        const size_t size = codec_group_size(shape, group);
        for (size_t i = 0; i < size; i++)
            own[i] = 0;
        /* The ones below the lowest set bit are as many as its place. */
        for (uint32_t mask = masks[counted++]; mask; mask &= mask - 1)
            own[zero_suppressed_ones(~mask & (mask - 1))] = codec_get_plain(shape, list, kept++);
    }
}
