/* Tables on stdout, and reports on disk. */
#pragma once

#include "report/exhibits.h"

/* Prints the table and frees it. */
void output_table(struct table table);

/* The same, but that a table with no content is only freed, and no note is printed twice. */
void output_table_with_rows(struct table table);

/* The tables that have that flag, and any rows. A sweep of many cells gets only the main ones and a
 * summary, and leaves the rest to the page. */
void output_exhibits(const struct report *report, enum exhibit_flags printed);

/* The cells that are in no table, and why. */
void output_omissions(const struct report *report, bool with_skipped);

/* Writes and draws a report, and says on stderr where it is, or what went wrong. */
bool output_folder(const struct report *report, const char *folder);
