/* Allocation that never returns NULL. Running out ends the program through one handler, which is
 * safe because every finished sample is already in the journal. Release with free(). */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `handler` should not return. Without one, running out aborts. */
void memory_on_exhaustion(void (*handler)(void));

/* Passes on what an allocating library call returned, unless it is NULL. */
void *memory_checked(void *allocated) __attribute__((returns_nonnull));

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_aligned(size_t alignment, size_t bytes);
void *memory_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
