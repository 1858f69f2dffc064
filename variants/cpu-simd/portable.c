/* The compiler's own vectors, which become SSE2, NEON or plain arithmetic. */
#include "trainer.h"

#include <endian.h>
#include <string.h>

#define TARGET

/* A test widens it, to run AVX-512's layout on any CPU. */
#ifndef PORTABLE_VECTOR_BYTES
#define PORTABLE_VECTOR_BYTES 16
#endif

typedef float vector __attribute__((vector_size(PORTABLE_VECTOR_BYTES), may_alias));
#define KEEP_IN_REGISTER(value) (void)(value)
enum { VECTOR_REGISTERS = 16 };

static inline vector multiply_add(vector a, vector b, vector c) {
    return a * b + c;
}

/* Eight pixels at a time: each sets its top bit if it has any, and a product collects those. */
static inline uint64_t mask_of_nonzero(const uint8_t pixels[TILE]) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f, collector = 0x0002040810204081;
    uint64_t mask = 0;
    for (size_t i = 0; i < TILE; i += 8) {
        uint64_t word;
        memcpy(&word, pixels + i, sizeof word);
        word = le64toh(word);
        mask |= (((((word & low_bits) + low_bits) | word) & ~low_bits) * collector >> 56) << i;
    }
    return mask;
}

#include "step.h"

static bool can_run(void) {
    return true;
}

const struct kernels KERNELS(portable, SLAB_VECTORS) = {"portable", SLAB_VECTORS, SLAB, can_run,
                                                        run_pass};
