/* What NVML says about the cards. It comes with the driver, and is loaded at run time. */
#pragma once

#include "base/json.h"

/* Adds gpu, gpu_uuid, gpu_count, driver and cuda to `machine`; null where they are unknown. The
 * card is the first one that CUDA_VISIBLE_DEVICES allows. */
void gpu_describe(json_t *machine);

unsigned gpu_count(void);

/* For a card's UUID, or its number as nvidia-smi has it. A new reference, or NULL. */
json_t *gpu_uuid_of(const char *name);

/* A card's clocks, throttle reasons and other processes, read while a worker holds a context on it.
 * A new reference, or NULL if NVML cannot tell. */
json_t *gpu_read_state(const char *uuid);

/* Why a sample that was timed between the two states is suspect, or NULL. Release with free(). */
char *gpu_disturbance(const json_t *before, const json_t *after);
