/* Runs a cell of tonight's plan again, with tonight's plugin or an old one. */
#pragma once

#include "analysis/duel.h"
#include "plan/plan.h"
#include "results/result.h"

/* Measures and checks it as a sweep does. A result of that one cell, which is pending after an
 * interrupt; or NULL if no worker can be started. Release with result_free(). */
struct result *rerun_cell(const struct plan_cell *planned, struct error *error);

/* Fills in a zeroed duel, for as long as it asks and time allows. If either build stops giving
 * sound samples, it sets *obstacle. Fails if no worker can be started. */
bool rerun_duel(struct duel *duel, const struct plan_cell *old, const struct plan_cell *planned,
                double threshold, size_t duels, const char **obstacle, struct error *error);
