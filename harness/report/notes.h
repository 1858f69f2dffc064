/* What tables and figures say about the cells in them, and about those left out. */
#pragma once

#include "report/exhibits.h"

/* "MNIST, 128 hidden units". Interned. */
const char *notes_problem_name(const struct report_entry *entry);

/* Adds the cell "Spread", with a mark if a sample was disturbed. */
void notes_add_spread(struct table *table, const struct report_entry *entry);

/* Adds what a table of times says underneath: what its marks mean, and then the origins. */
void notes_add_common(struct table *table, const struct report *report);

/* The same for a table of cells with task = infer, to which most of a workload means nothing. */
void notes_add_for_inference(struct table *table, const struct report *report);

/* Adds the workload and the machine. The second is for a table that spans the keys of the workload
 * which are not in the mask. */
void notes_add_origins(struct table *table, const struct report *report);
void notes_add_origins_of(struct table *table, const struct report *report, unsigned affects);

/* Adds a note for each status and reason that kept cells out of the tables. */
void notes_add_omissions(struct table *table, const struct report *report, bool with_skipped);

/* The first line of a figure's data file: the series, the workload and the machine of `entry`,
 * which may be NULL. `workload` is NULL for the entry's own. */
void notes_write_caption(const struct report_entry *entry, const char *workload, FILE *file);
