/* No compression: what the others are measured against. */
#pragma once

#include "common/storage/codec.h"

enum { fp32_IS_EXACT = true, fp32_BITS = 32 };

CODEC_FUNCTION uint32_t fp32_encode(struct row_shape shape, float value) {
    (void)shape;
    return codec_bits_of(value);
}

CODEC_FUNCTION float fp32_decode(struct row_shape shape, uint32_t code) {
    (void)shape;
    return codec_float_of(code);
}
