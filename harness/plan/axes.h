/* Axes are a JSON object, key -> values, with every parameter and option of one plugin. Their cross
 * product is a set of cells. */
#pragma once

#include "plan/grid.h"

/* A new array of axes, whose cells together are those of a grid's plugin. It has just one, unless
 * the grid varies options one at a time. NULL if one of those has no values to take, or the
 * models cannot be trained together. */
json_t *axes_of_plugin(const struct grid *grid, size_t plugin, struct error *error);

double axes_count_cells(json_t *axes);

/* A new object with one value of each axis, for cell `index` of `count`. The last axis changes
 * fastest. */
json_t *axes_pick(json_t *axes, size_t count, size_t index);
