/* Settles a suspect by running the old and the new build tonight, and adds its row. */
#pragma once

#include "regression/suspects.h"
#include "sweep/plan.h"

struct confirmation {
    const struct evidence *evidence;
    json_t *findings;
    size_t duels;    /* that the whole night may have */
    bool is_damaged; /* set if a plugin that the baseline needs is gone */
    /* Before each new run, with the cell's label. */
    void (*announce)(const char *label, const struct opponent *opponent);
};

/* Returns the row, borrowed; or NULL if no worker can be started. */
json_t *confirmation_settle(struct confirmation *confirmation, const struct plan_cell *planned,
                            const json_t *cell, const struct suspect *suspect, struct error *error);
