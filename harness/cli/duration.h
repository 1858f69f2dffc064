/* Says how long a sweep will take. */
#pragma once

#include "cli/command.h"
#include "sweep/plan.h"

#define DURATION_FLAG "--timings"

/* A new array of the results to go by: what DURATION_FLAG names, or else the recent ones in the
 * usual folder. NULL if a named file cannot be read. */
json_t *duration_read_earlier(const struct arguments *arguments, struct error *error);

/* "3m 05s". Release with free(). */
char *duration_text(double seconds);

/* Prints a line on stderr about the pending cells of `result`, which is laid out from `plan`. */
void duration_announce(const struct plan *plan, const json_t *result, const json_t *earlier);
