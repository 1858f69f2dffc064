/* The cells of a sweep, with their plugins described and their datasets read. Nothing runs until
 * the whole plan has been found sound. */
#pragma once

#include "sweep/catalog.h"
#include "sweep/controls.h"
#include "sweep/shelf.h"
#include "sweep/spec.h"
#include "workload/loading.h"
#include "workload/workload.h"

enum { PLAN_MOST_CELLS = 100000, PLAN_MOST_VALUES = 1 << 28 };

struct plan_cell {
    struct plugin *plugin;
    struct workload workload;
    uint32_t precision, threads, ranks;
    uint32_t servers; /* 0 unless it is offloaded to them */
    bool compresses, wants_tuning;
    struct loading loading;
    struct controls controls;
    json_t *params;  /* its identity */
    json_t *options; /* every effective value */
    json_t *tuning;  /* the stored `values` among those, and when they were `tuned`; or NULL */
    size_t position_in_sweep; /* if the plan is a shard */
};

/* Starts zeroed. Release with plan_free(). */
struct plan {
    struct catalog catalog;
    struct shelf shelf;
    struct plan_cell *cells;
    size_t count;
    json_t *positions; /* json_to_key(params) -> index */
    json_t *launchers; /* keeps alive what the cells' controls borrow */
    json_t *shards;    /* for its result, if it is a shard; otherwise NULL */
};

bool plan_build(struct plan *plan, const struct spec *spec, struct error *error);
void plan_free(struct plan *plan);

/* Drops its references. plan_free() does so for the cells that are still in a plan. */
void plan_cell_release(const struct plan_cell *cell);
