/* Runs a cell of tonight's plan again, with tonight's plugin or an old one. */
#pragma once

#include "analysis/duel.h"
#include "sweep/plan.h"

/* `planned` as `old` would run it: options that the cell does not name take that build's defaults.
 * Release its `options` with json_decref(). */
struct plan_cell rerun_with_plugin(const struct plan_cell *planned, struct plugin *old);

/* Measures and checks it as a sweep does. A new cell, which is pending after an interrupt; or NULL
 * if no worker can be started. */
json_t *rerun_cell(const struct plan_cell *planned, struct error *error);

/* Fills in a zeroed duel, for as long as it asks and time allows. If either build stops giving
 * sound samples, it sets *obstacle to a text to free(). Fails if no worker can be started. */
bool rerun_duel(struct duel *duel, const struct plan_cell *old, const struct plan_cell *planned,
                double threshold, size_t duels, char **obstacle, struct error *error);
