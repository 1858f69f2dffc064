/* What NVML says about the cards. It comes with the driver, and is loaded at run time. */
#pragma once

#include "base/json.h"

/* Adds gpu, gpu_uuid, gpu_count, driver and cuda to `machine`; null where they are unknown. The
 * card is the one that CUDA gives a plugin first. */
void gpu_describe(json_t *machine);

unsigned gpu_count(void);

/* A new array: the UUIDs of the cards that CUDA sees, in its order; or of those that it would see
 * with `list` for CUDA_VISIBLE_DEVICES. A child process asks it. */
json_t *gpu_visible(const char *list);

/* For a card's number as nvidia-smi has it, or any name that CUDA takes. A new reference, or NULL.
 */
json_t *gpu_uuid_of(const char *name);

/* A card's clocks, throttle reasons and other processes, read while `own` processes of a sample
 * hold a context on it. A new reference, or NULL if NVML cannot tell. */
json_t *gpu_read_state(const char *uuid, unsigned own);

/* Why a sample that was timed between the two states is suspect, or NULL. Release with free(). */
char *gpu_disturbance(const json_t *before, const json_t *after);
