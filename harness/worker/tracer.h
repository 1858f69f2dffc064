/* Passes CUPTI's records of kernels, copies and API calls on to the recorder. The library is loaded
 * at run time. Tracing needs no root, unlike the hardware counters. */
#pragma once

#include <stddef.h>

/* If it cannot start, it writes the reason to `obstacle`. */
void tracer_start(char *obstacle, size_t size);

/* Returns once the recorder has everything so far. The device must be idle. */
void tracer_flush(void);
