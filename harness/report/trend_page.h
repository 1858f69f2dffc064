/* A history's change points as a table, and its trends as a page. */
#pragma once

#include "regression/trends.h"
#include "report/table.h"

struct table trend_page_table(const struct trends *trends, const struct nights *nights);

/* The charts are written here as SVG, since gnuplot would take seconds over hundreds of them. */
void trend_page_write(const struct trends *trends, const struct nights *nights, FILE *file);
