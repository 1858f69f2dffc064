/* The commands that a failed night offers. */
#pragma once

#include "regression/findings.h"
#include "regression/revision.h"

/* Adds a note with the `mlpbench bisect` line for each plugin's worst cell. Row i of the findings
 * must be that of the plan's cell i. */
void advice_on_bisecting(const struct revision *revision, const struct plan *plan,
                         struct findings *findings);
