/* Two builds of a plugin, cell by cell, from samples that they take in turn. */
#pragma once

#include "plan/plan.h"
#include "regression/findings.h"
#include "results/result.h"

enum build_verdict {
    BUILD_NO_WORSE,  /* every cell that the old build can time was cleared */
    BUILD_UNDECIDED, /* none fails, but some are inconclusive */
    BUILD_SLOWER,    /* a cell is surely slower, or worse in a gated measure */
    BUILD_BROKEN,    /* none is, but a cell lost its time or its accuracy, or is gone */
};

/* Starts with the first group set, as far as needed, and the rest zeroed. Release with
 * build_duel_free(), after the findings, which borrow its cells. */
struct build_duel {
    const char *old_path, *new_path; /* plugins or scripts */
    const struct spec_section *keys; /* KEY=LIST, as in a spec's overrides */
    const struct cell_params *only;  /* the one of their cells to duel, or NULL for all */
    const bool *gated;               /* MEASURE_COUNT of them, or NULL for the train time alone */
    bool explains; /* also makes sure of gains, and profiles slower cells to see what grew */
    bool (*make_plan)(struct plan *, const struct spec *, struct error *); /* or plan_build() */
    void (*announce)(const struct cell *cell); /* before a cell's samples; may be NULL */

    enum build_verdict verdict;
    struct result *old, *new; /* their samples; the old one's cells have the new one's name */
};

/* Adds a row for each cell to the findings, and does not close them. Fails if a file is no plugin,
 * a key is unknown, the old build can time no cell, or an interrupt comes. */
bool build_duel_run(struct build_duel *duel, struct findings *findings, struct error *error);

void build_duel_free(struct build_duel *duel);
