/* 256 even levels over the buffer's range, which for pixels are the pixels. */
#pragma once

#include "common/storage/codec.h"

enum { u8_IS_EXACT = false, u8_BITS = 8 };

CODEC_FUNCTION uint32_t u8_encode(struct row_shape shape, float value) {
    return codec_level(value, shape.most / 255, 255);
}

CODEC_FUNCTION float u8_decode(struct row_shape shape, uint32_t code) {
    return (float)(int32_t)code * (shape.most / 255);
}
