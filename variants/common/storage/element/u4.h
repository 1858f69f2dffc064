/* 16 even levels over the buffer's range. */
#pragma once

#include "common/storage/codec.h"

enum { u4_IS_EXACT = false, u4_BITS = 4 };

CODEC_FUNCTION uint32_t u4_encode(struct row_shape shape, float value) {
    return codec_level(value, shape.most / 15, 15);
}

CODEC_FUNCTION float u4_decode(struct row_shape shape, uint32_t code) {
    return (float)(int32_t)code * (shape.most / 15);
}
