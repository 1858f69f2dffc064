/* The speed-up of each variant over the report's V1, three ways. */
#pragma once

#include "report/view.h"

/* Release with table_free(). */
struct table speedup_table(const struct view *view);

/* For plots/speedup_chart.gp: the first setting's rows. */
bool speedup_write_chart_data(const struct view *view, FILE *file);
