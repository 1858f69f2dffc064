/* Settles a suspect by running the old and the new build tonight. */
#pragma once

#include "plan/plan.h"
#include "regression/findings.h"
#include "regression/suspects.h"

struct confirmation {
    const struct evidence *evidence;
    struct findings *findings;
    size_t duels;    /* that the whole night may have */
    bool is_damaged; /* set if a plugin that the baseline needs is gone */
    /* Before each new run. */
    void (*announce)(const struct cell *cell, const struct opponent *opponent);
};

/* Adds the suspect's row to the findings. Fails if no worker can be started. */
bool confirmation_settle(struct confirmation *confirmation, const struct plan_cell *planned,
                         const struct suspect *suspect, struct error *error);
