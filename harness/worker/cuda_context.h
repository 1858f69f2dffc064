/* The CUDA context that a plugin made current, if it did. The worker never loads the driver itself.
 */
#pragma once

#include <stddef.h>

/* Looks for the driver among the loaded libraries. Call it outside the clock. */
void cuda_context_find(void);

/* Waits for the device, so that work which a plugin left queued is inside the time of its phase. */
void cuda_context_wait(void);

/* The card's UUID as NVML spells it, or "" if there is no context. */
void cuda_context_uuid(char *text, size_t size);
