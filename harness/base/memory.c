#include "base/memory.h"

#include <stdlib.h>

static void (*on_exhaustion)(void) = abort;

void memory_on_exhaustion(void (*handler)(void)) {
    on_exhaustion = handler;
}

void *memory_checked(void *allocated) {
    if (!allocated) {
        on_exhaustion();
        abort();
    }
    return allocated;
}

void *memory_zeroed(size_t count, size_t size) {
    return memory_checked(calloc(count ? count : 1, size));
}

void *memory_aligned(size_t alignment, size_t bytes) {
    return memory_checked(aligned_alloc(alignment, bytes));
}

void *memory_resize(void *old, size_t count, size_t size) {
    return memory_checked(reallocarray(old, count ? count : 1, size));
}
