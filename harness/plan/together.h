/* The key `together`: lists that make the models of one cell, and not a cell for each value. */
#pragma once

#include "plan/grid.h"
#include "workload/workload.h"

enum { TOGETHER_MOST_MODELS = 10000 };

/* Turns each axis that the grid trains together into one value, which is its list as text. */
bool together_fold(json_t *axes, const struct grid *grid, struct error *error);

/* Gives the workload of such params its models, with the seed changing fastest. They are kept in
 * `store`, a table of interned keys that frees its values. */
void together_find_models(struct workload *workload, const struct cell_params *params,
                          GHashTable *store);
