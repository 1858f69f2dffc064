/* Two results, cell by cell, as they stand. Nothing is run again. */
#pragma once

#include "regression/findings.h"
#include "results/result.h"

struct comparison {
    const struct result *base, *result;
    const char *base_name, *name; /* for errors */
    bool gated[MEASURE_COUNT];    /* the train time is compared in any case */
    bool any_machine;
    const struct duel *duels; /* if the two were sampled in turn, one for each cell of `result` */
};

/* Adds to the findings, and does not close them. Fails if the two cannot be compared. */
bool comparison_make(const struct comparison *asked, struct findings *findings,
                     struct error *error);
