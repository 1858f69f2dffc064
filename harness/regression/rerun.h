/* Runs a cell of tonight's plan again, with tonight's plugin or an old one. */
#pragma once

#include "analysis/duel.h"
#include "check/check_cache.h"
#include "plan/plan.h"
#include "results/result.h"

/* Measures and checks it as a sweep does. A result of that one cell, which is pending after an
 * interrupt; or NULL if no worker can be started. Release with result_free(). */
struct result *rerun_cell(const struct plan_cell *planned, struct error *error);

struct bout_side {
    const struct plan_cell *planned;
    struct cell *cell; /* gains the samples */
};

struct bout {
    struct bout_side old, new;
    double threshold;
    size_t duels;
    struct duel duel;
    const char *obstacle; /* set if either build stops giving sound samples */
};

/* Fills in the duel, for as long as it asks and time allows. Fails if no worker can be started. */
bool rerun_duel(struct bout *bout, struct check_cache *cache, struct error *error);
