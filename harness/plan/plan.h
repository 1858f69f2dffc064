/* The cells of a sweep, with their plugins described and their datasets read. Nothing runs until
 * the whole plan has been found sound. */
#pragma once

#include "plan/catalog.h"
#include "plan/dataset_cache.h"
#include "plan/spec.h"
#include "workload/workload.h"

enum { PLAN_MOST_CELLS = 100000, PLAN_MOST_VALUES = 1 << 28, PLAN_MOST_REQUEST_BYTES = 1 << 30 };

/* A plain value, which borrows from its plan. */
struct plan_cell {
    struct plugin *plugin;
    struct cell_params params;
    struct workload workload;
    const char *key; /* as in struct cell */
    /* A tuning's values stay out of the identity, so that a cell is still itself when it is tuned
     * again. `tuned_at` is NULL unless it has one. */
    const struct setting *tuned_values;
    const char *tuned_at;
    size_t position_in_sweep;
};

/* Starts zeroed. Release with plan_free(). */
struct plan {
    struct catalog catalog;
    struct dataset_cache datasets;
    GHashTable *models; /* of the cells' workloads */
    struct plan_cell *cells;
    size_t count;
    json_t *shards; /* for its result, if it is a shard; otherwise NULL */
};

bool plan_build(struct plan *plan, const struct spec *spec, struct error *error);
void plan_free(struct plan *plan);

/* What the cell runs with: the value that it names, or else its tuning's, or else the default. */
const char *plan_option_value(const struct plan_cell *cell, const struct plugin_option *option);

/* How many offload servers it has. */
uint32_t plan_servers(const struct plan_cell *cell);
