/* Each group of 32 values has 16 levels of its own, from 0 to its largest value: an fp32 step, and
 * then 4 bits for each. A lane takes a group at a time. */
#pragma once

#include "common/storage/codec.h"

enum { block_scaled_IS_EXACT = false, block_scaled_GROUP_BYTES = sizeof(float) + CODEC_GROUP / 2 };

CODEC_FUNCTION size_t block_scaled_bytes(struct row_shape shape, const float *values) {
    (void)values;
    return (size_t)codec_groups(shape) * block_scaled_GROUP_BYTES;
}

CODEC_FUNCTION void block_scaled_encode(struct row_shape shape, const float *values, uint8_t *code,
                                        struct lane lane) {
    for (size_t group = lane.index; group < codec_groups(shape); group += lane.count) {
        const float *own = values + group * CODEC_GROUP;
        uint8_t *to = code + group * block_scaled_GROUP_BYTES;
        const size_t size = codec_group_size(shape, group);
        float largest = 0;
        for (size_t i = 0; i < size; i++)
            largest = own[i] > largest ? own[i] : largest;
        const float step = *(float *)to = largest / 15;
        for (size_t i = 0; i < size; i++)
            codec_put_code(to + sizeof step, i, 4, codec_level(own[i], step, 15));
    }
}

CODEC_FUNCTION void block_scaled_decode(struct row_shape shape, const uint8_t *code, float *values,
                                        struct lane lane) {
    for (size_t group = lane.index; group < codec_groups(shape); group += lane.count) {
        const uint8_t *from = code + group * block_scaled_GROUP_BYTES;
        const float step = *(const float *)from;
        const size_t size = codec_group_size(shape, group);
        for (size_t i = 0; i < size; i++)
            values[group * CODEC_GROUP + i] =
                (float)codec_get_code(from + sizeof step, i, 4) * step;
    }
}
