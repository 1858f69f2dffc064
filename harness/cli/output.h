/* Tables on stdout, and reports on disk. */
#pragma once

#include "report/view.h"

/* Prints the table and frees it. */
void output_table(struct table table);

/* The leads over the peers, or nothing if no variant ran beside one. */
void output_peer_table(const struct view *view);

/* The speed-up and batch-size tables, and the peers' if any ran. */
void output_report_tables(const struct view *view);

/* The cells that are in no table, and why. */
void output_omissions(const struct view *view, bool with_skipped);

/* Writes and draws a report, and says on stderr where it is, or what went wrong. */
bool output_folder(const struct view *view, const char *folder);
