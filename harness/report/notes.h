/* What tables and figures say about the cells in them, and about those left out. */
#pragma once

#include "report/view.h"

/* "MNIST, 128 hidden units", and the same with the epochs, rate and seed. Release with free(). */
char *notes_problem_name(const struct view_entry *entry);
char *notes_workload_name(const struct view_entry *entry);

/* Adds the cell "Spread", with a mark if a sample was disturbed. */
void notes_add_spread(struct table *table, const struct view_entry *entry);

/* Adds what every table says underneath: the workload, the machine, and what its marks mean. */
void notes_add_common(struct table *table, const struct view *view);

/* The last of those: the workload and the machine. */
void notes_add_origins(struct table *table, const struct view *view);

/* Adds a note for each status and reason that kept cells out of the tables. */
void notes_add_omissions(struct table *table, const struct view *view, bool with_skipped);

/* The first line of a figure's data file: the series, the workload and the machine of `entry`,
 * which may be NULL. */
void notes_write_caption(const struct view_entry *entry, FILE *file);
void notes_write_caption_with(const struct view_entry *entry, const char *workload, FILE *file);
