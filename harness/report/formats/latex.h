#pragma once

#include "report/table.h"

/* A tabular and its notes, to \input. It needs no package. */
void latex_write_table(const struct table *table, FILE *file);
