/* Tables and JSON on stdout, and reports on disk. */
#pragma once

#include "report/parts.h"

/* What --json prints. */
void output_json(const json_t *value);

/* Prints the table and frees it. */
void output_table(struct table table);

/* The same, but that a table with no rows is only freed. */
void output_table_with_rows(struct table table);

/* The tables that have that flag, and any rows. */
void output_parts(const struct view *view, enum part_flags printed);

/* The cells that are in no table, and why. */
void output_omissions(const struct view *view, bool with_skipped);

/* Writes and draws a report, and says on stderr where it is, or what went wrong. */
bool output_folder(const struct view *view, const char *folder);
