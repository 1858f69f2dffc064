/* Lays a plan out as a result, so that cell i of one is cell i of the other. */
#pragma once

#include "plan/plan.h"
#include "results/result.h"

/* A new result. Its cells are pending, except those already known to be unable to run. */
struct result *layout_new(const struct plan *plan);

/* Lays *result out afresh: keeps all its cells, and adds any that only the plan has. Refuses, and
 * leaves it unchanged, if the machine, a plugin or a dataset is not the same, or if the plan
 * lacks one of its cells. Only shards may change their machine, which costs *dropped_samples. */
bool layout_resume(struct result **result, const struct plan *plan, size_t *dropped_samples,
                   struct error *error);

/* For the names of a cell's own files. It comes from the cell's identity, since its place in the
 * result can change on resuming. Interned. */
const char *layout_file_stem(const struct plan_cell *planned);
