/* Rows lie at random, so where the data does not fit in a cache each would wait for memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE_BYTES = 64 };

/* Inlined by force, since GCC may drop a call that only prefetches. */
__attribute__((always_inline)) static inline void prefetch_bytes(const uint8_t *start,
                                                                 size_t count) {
    for (size_t i = 0; i < count; i += CACHE_LINE_BYTES)
        __builtin_prefetch(start + i);
}
