/* GitHub's Markdown, for commands that must work without gnuplot. */
#pragma once

#include "report/table.h"

/* Escaped, so that it stays text. */
void markdown_write_text(const char *text, FILE *file);

/* Its rows, if it has any, and its notes; not its title. */
void markdown_write_table(const struct table *table, FILE *file);
