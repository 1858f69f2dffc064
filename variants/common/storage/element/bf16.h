/* The upper half of an fp32, rounded to nearest even. Its 8 significant bits hold any pixel. */
#pragma once

#include "common/storage/codec.h"

enum { bf16_IS_EXACT = false, bf16_BITS = 16 };

CODEC_FUNCTION uint32_t bf16_encode(struct row_shape shape, float value) {
    (void)shape;
    uint32_t bits = codec_bits_of(value) & 0x7fffffff;
    return bits > 0x7f800000 ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

CODEC_FUNCTION float bf16_decode(struct row_shape shape, uint32_t code) {
    (void)shape;
    return codec_float_of(code << 16);
}
