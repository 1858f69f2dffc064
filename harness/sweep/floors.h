#pragma once

#include "plan/plan.h"
#include "results/store.h"

/* Gives each timed cell that lacks one its `floor`, and the result the `limits` of the devices that
 * those ran on. Fails only if the result cannot be written. */
bool floors_add(const struct plan *plan, struct store *store, struct error *error);
