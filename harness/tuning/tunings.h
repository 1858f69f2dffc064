/* The folder of what `tune` found: a file for each machine, plugin build and shape. */
#pragma once

#include "plan/plan.h"

enum { TUNINGS_FORMAT = 1 };

/* A new reference: all that a tuning of the cell depends on, on this machine. */
json_t *tunings_subject(const struct plan_cell *cell);

/* Gives each cell that asks for its tuning the one that is stored, if there is one. Fails if a file
 * is damaged, or has a value that the plugin lacks. */
bool tunings_apply(struct plan *plan, struct error *error);

/* Makes the folder and names it, or is NULL. Interned. */
const char *tunings_prepare(struct error *error);

/* Replaces any tuning of the same `subject`. */
bool tunings_save(const json_t *tuning, struct error *error);
