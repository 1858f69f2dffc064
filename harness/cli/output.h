/* Tables on stdout, and reports on disk. */
#pragma once

#include "report/view.h"

/* Prints the table and frees it. */
void output_table(struct table table);

/* The same, but prints nothing if it has no rows. */
void output_table_with_rows(struct table table);

/* The speed-up and batch-size tables, and the peers' if any ran. */
void output_report_tables(const struct view *view);

/* The cells that are in no table, and why. */
void output_omissions(const struct view *view, bool with_skipped);

/* Writes and draws a report, and says on stderr where it is, or what went wrong. */
bool output_folder(const struct view *view, const char *folder);
