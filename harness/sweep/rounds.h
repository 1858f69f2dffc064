/* Runs a plan to its end, one sample of each unfinished cell in each round. */
#pragma once

#include "plan/plan.h"
#include "process/tool.h"
#include "results/store.h"

enum rounds_event {
    ROUNDS_START,     /* a sample starts */
    ROUNDS_TICK,      /* it is still running */
    ROUNDS_SAMPLE,    /* the cell has a new sample */
    ROUNDS_REFERENCE, /* a reference run starts, for the cell's workload */
    ROUNDS_STATUS,    /* the cell has its final status */
    ROUNDS_PROFILE,   /* its profiled run starts */
};

struct rounds;

struct rounds_options {
    /* For `verify`, where times do not matter: in the plan's order, with workers that are reused.
     */
    bool untimed;
    /* May be NULL. */
    void (*observe)(void *user, const struct rounds *rounds, enum rounds_event event,
                    const struct cell *cell);
    void *user;
    /* If set, each cell gets one sample, in the plan's order and under this tool. A plugin's first
     * fault skips its other cells, so that quitting a debugger does not bring up the next. */
    const struct tool *tool;
    const char *weights_folder; /* or NULL */
    bool adds_floors;
};

/* The store's result must be laid out from `plan`. True also when interrupted: the result then has
 * cells that are still pending. A cell that meets a fault of the machine stays pending too: the
 * others go on, and then it fails with that fault. */
bool rounds_run(const struct plan *plan, struct store *store, const struct rounds_options *options,
                struct error *error);

struct rounds_progress {
    size_t round, cells_done, cells; /* of those that were pending at the start */
};

struct rounds_progress rounds_progress(const struct rounds *rounds);

/* `sample_s` has what a sample of each cell takes, or NAN, which stands for the mean of the others.
 * NAN if all are. */
double rounds_seconds_left(const struct rounds *rounds, const double *sample_s);
