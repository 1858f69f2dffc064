/* The CUDA context that a plugin made current, if it did. A worker never loads the driver itself.
 */
#pragma once

#include "analysis/occupancy.h"

#include <stddef.h>

/* Looks for the driver among the loaded libraries. Call it outside the clock. */
void cuda_context_find(void);

/* Waits for the device, so that work which a plugin left queued is inside the time of its phase. */
void cuda_context_wait(void);

/* The UUID of the card or MIG instance, as "GPU-...", or "" if there is no context. */
void cuda_context_uuid(char *text, size_t size);

/* The context, the number of its card, and what that has. Without one: NULL, 0 and zeros. */
void *cuda_context_handle(void);
int cuda_context_card(void);
struct multiprocessor cuda_context_multiprocessor(void);

/* How many cards CUDA sees; 0 until the driver has been started. */
unsigned cuda_context_card_count(void);

/* In a process of its own: starts the driver, and prints each card's UUID in CUDA's order. `list`,
 * unless it is NULL, takes the place of CUDA_VISIBLE_DEVICES. */
void cuda_context_print_cards(const char *list);
