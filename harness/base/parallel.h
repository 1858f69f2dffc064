#pragma once

#include <stddef.h>

/* Calls `work` for each index below `count`, on up to `threads` threads, the caller's included. */
void parallel_for(size_t count, size_t threads, void (*work)(void *user, size_t index), void *user);
