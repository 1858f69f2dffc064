/* Trained weights as a NumPy archive, with the fp64 arrays w1, b1, w2 and b2. */
#pragma once

#include "plan/plan.h"
#include "workload/weights.h"

/* Interned. */
const char *weights_file_name(const struct plan_cell *planned);

/* Makes the folder, and fails if it cannot be written to. Unless it `may_replace`, it also fails if
 * a cell has a file there already. */
bool weights_file_prepare(const char *folder, const struct plan *plan, bool may_replace,
                          struct error *error);

/* Puts a whole file in place, or leaves any earlier one untouched. */
bool weights_file_write(const struct weights *weights, const char *folder, const char *name,
                        struct error *error);
