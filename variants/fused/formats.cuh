/* The three precisions, as tensor-core operands.
 *
 * Pixels are never converted. A byte p under eight zero bits is, exactly, the fp16 p / 2^24 or the
 * bf16 p / 2^133. Errors that multiply a pixel are first scaled by GAIN, and weights by W1_GAIN,
 * which keeps the products within fp32's range. TO_GRADIENT and TO_SUM then turn a sum of such
 * products into one over inputs, p / 255. */
#pragma once

#include "ptx_math.cuh"

struct fp16 {
    static constexpr int PIECES = 1;
    static constexpr float GAIN = 1, TO_GRADIENT = 0x1p24F / 255;
    static constexpr float W1_GAIN = 1, TO_SUM = TO_GRADIENT;
    DEVICE static uint32_t pair(float first, float second) {
        return fp16_pair(first, second);
    }
    DEVICE static uint32_t relu_pair(float first, float second) {
        return fp16_relu_pair(first, second);
    }
    DEVICE static void mma(float4 &c, uint4 a, uint32_t b0, uint32_t b1) {
        mma_fp16(c, a, b0, b1);
    }
};

struct bf16 {
    static constexpr int PIECES = 1;
    static constexpr float GAIN = 0x1p64F, TO_GRADIENT = 0x1p69F / 255;
    static constexpr float W1_GAIN = 0x1p48F, TO_SUM = 0x1p85F / 255;
    DEVICE static uint32_t pair(float first, float second) {
        return bf16_pair(first, second);
    }
    DEVICE static uint32_t relu_pair(float first, float second) {
        return bf16_relu_pair(first, second);
    }
    DEVICE static void mma(float4 &c, uint4 a, uint32_t b0, uint32_t b1) {
        mma_bf16(c, a, b0, b1);
    }
};

/* The 24 bits of an fp32 are exactly the sum of three bf16s, and a pixel is exactly one. So three
 * products make an fp32 product in which neither operand is rounded. Two fp32s take six, and what
 * the other three would add is below fp32's rounding. */
struct fp32 : bf16 {
    static constexpr int PIECES = 3;
};

/* Takes the leading piece off two numbers, and leaves in them what is still to be taken. */
template <class F> DEVICE static uint32_t take_piece(float &first, float &second) {
    uint32_t pair = F::pair(first, second);
    if (F::PIECES > 1) {
        first -= __uint_as_float(pair << 16);
        second -= __uint_as_float(pair & 0xffff0000);
    }
    return pair;
}

/* Of four pixels in a word, numbers 0 and 2 as a pair, and numbers 1 and 3. */
DEVICE static uint32_t even_pixels(uint32_t four) {
    return four & 0x00ff00ff;
}

DEVICE static uint32_t odd_pixels(uint32_t four) {
    return __byte_perm(four, 0, 0x4341);
}

/* Returns use(the format). */
template <class Use> static auto with_format(uint32_t precision, Use use) {
    return precision == MLPBENCH_FP16   ? use(fp16{})
           : precision == MLPBENCH_BF16 ? use(bf16{})
                                        : use(fp32{});
}
