/* What a reader should know first. Each adds sentences to a table's notes. */
#pragma once

#include "report/report.h"

/* How many cells have each status, and which is the fastest. */
void highlights_add_outcome(struct table *table, const struct report *report);

/* Whatever went wrong, and nothing if all is well. */
void highlights_add_troubles(struct table *table, const struct report *report);
