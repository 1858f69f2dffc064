/* The check after the clock, for the cells of one workload. */
#pragma once

#include "analysis/outcome.h"
#include "plan/plan.h"

/* Starts with `workload` set and the rest zeroed. Reference runs are made only when they are
 * needed, and kept here for the workload's other cells. Release with verdict_free(). */
struct verdict {
    const struct workload *workload;
    void (*on_reference)(void *user); /* called before each run; may be NULL */
    void *user;

    struct yardstick *yardsticks;
};

/* Whether the cells vouch for each other: they come from at least two plugins, and every sample is
 * sound, trained as many epochs as every other, and agrees with it. */
bool verdict_cells_agree(const struct workload *workload, const struct cell *const *cells,
                         size_t count);

/* A new object with the cell's status, reason and check_after, or NULL if the program was
 * interrupted. The reference decides, unless `vouched`. */
json_t *verdict_on_cell(struct verdict *verdict, const struct cell *cell, bool vouched);

void verdict_free(struct verdict *verdict);
