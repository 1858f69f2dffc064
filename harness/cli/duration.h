/* Says how long a sweep will take. */
#pragma once

#include "cli/command.h"
#include "plan/plan.h"
#include "results/result.h"

#define DURATION_FLAG "--timings"

/* Sets *earlier to the results to go by: what DURATION_FLAG names, or else the recent ones in the
 * usual folder. Fails if a named file cannot be read. */
bool duration_read_earlier(const struct arguments *arguments, struct result **earlier,
                           struct error *error);

/* "3m 05s". Interned. */
const char *duration_text(double seconds);

/* Prints a line on stderr about the pending cells of `result`, which is laid out from `plan`. */
void duration_announce(const struct plan *plan, const struct result *result,
                       struct result *earlier);
