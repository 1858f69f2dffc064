/* Gets reference runs: from the user's cache folder, or else by making them, several at once. */
#pragma once

#include "workload/reference.h"

/* Interned, and equal for runs that give equal results. */
const char *reference_store_key(const struct reference *reference);

/* How many runs of that size the cores and the memory have room for. */
size_t reference_store_room(const struct reference *reference);

/* False if the folder has no sound copy. */
bool reference_store_read(const struct reference *reference, struct training *training);

/* Makes each on a thread of its own, and leaves a copy of those that took long in the folder, if
 * that can be written. False if the program was interrupted. */
bool reference_store_make(const struct reference *references, struct training *trainings,
                          size_t count);
