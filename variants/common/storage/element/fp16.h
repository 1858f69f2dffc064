/* IEEE binary16, rounded to nearest even. It is spelt out, since GCC has the type on x86-64 only
 * from version 12 and clang from 15. */
#pragma once

#include "common/storage/codec.h"

enum { fp16_IS_EXACT = false, fp16_BITS = 16 };

/* How far apart the two formats' exponents are, where an fp32 has its own. */
enum { fp16_REBIAS = (127 - 15) << 23 };

CODEC_FUNCTION uint32_t fp16_encode(struct row_shape shape, float value) {
    (void)shape;
    uint32_t bits = codec_bits_of(value) & 0x7fffffff;
    uint32_t normal = (bits - fp16_REBIAS + 0xfff + (bits >> 13 & 1)) >> 13;
    /* The last place of 0.5 is that of a subnormal, so the sum does the rounding. */
    uint32_t subnormal = codec_bits_of(codec_float_of(bits) + 0.5F) - codec_bits_of(0.5F);
    return bits > 0x7f800000                ? 0x7e00
           : bits >= codec_bits_of(0x1p16F) ? 0x7c00
           : bits < codec_bits_of(0x1p-14F) ? subnormal
                                            : normal;
}

/* Masks take the place of branches, so that a loop of these is vectorised. */
CODEC_FUNCTION float fp16_decode(struct row_shape shape, uint32_t code) {
    (void)shape;
    uint32_t is_subnormal = -(uint32_t)(code < 0x400), is_special = -(uint32_t)(code >= 0x7c00);
    uint32_t normal = ((code << 13) + fp16_REBIAS) | (is_special & 0x7f800000);
    uint32_t subnormal = codec_bits_of((float)(int32_t)code * 0x1p-24F);
    return codec_float_of((subnormal & is_subnormal) | (normal & ~is_subnormal));
}
