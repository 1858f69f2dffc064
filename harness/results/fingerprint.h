/* Where a result came from. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

/* New references: the result's `machine` and `build`. */
json_t *fingerprint_machine(void);
json_t *fingerprint_build(void);

/* Whether samples from the two can go into one cell. If not, the error says what differs. */
bool fingerprint_same_machine(const json_t *then, const json_t *now, struct error *error);

/* The fields that differ between two objects, or "". Interned. */
const char *fingerprint_changes(const json_t *then, const json_t *now);

/* The GPU and CPU models of a machine, and of this one. Interned. */
const char *fingerprint_name(const json_t *machine);
const char *fingerprint_own_name(void);
