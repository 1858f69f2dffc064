/* The folder of what `tune` found: a file for each machine, plugin build and shape. */
#pragma once

#include "sweep/plan.h"

enum { TUNINGS_FORMAT = 1 };

/* A new reference: all that a tuning depends on, for a cell that it has not yet changed.
 * `machine` is from result_this_machine_name(). */
json_t *tunings_subject(const struct plan_cell *cell, const char *machine);

/* Sets *tuning to a new reference, or to NULL if there is none. Fails if its file is damaged, or
 * has a value that the plugin lacks. */
bool tunings_find(json_t **tuning, const struct plan_cell *cell, const char *machine,
                  struct error *error);

/* Makes the folder, and sets *folder to it. Release that with free(), whatever it returns. */
bool tunings_prepare(char **folder, struct error *error);

/* Replaces any tuning of the same `subject`. */
bool tunings_save(const json_t *tuning, const char *folder, struct error *error);
