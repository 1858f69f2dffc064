/* Locates a variant's fault for `verify`, by running one failed check again step by step. */
#pragma once

#include "plan/plan.h"
#include "results/result.h"

/* For a variant with a faulty cell in `result`, which is laid out from `plan`. A new object with
 * the `variant`, the `cell` that was looked at, and the `lines` to print. If a step is to blame it
 * also has that `step`, counted from 1, and the `tensors` that differ. A result `is_partial` if
 * the variant was stopped at its first fault, so that nothing is known of which shapes pass. */
json_t *diagnosis_make(const struct plan *plan, const struct result *result, const char *variant,
                       bool is_partial);
