/* What the batch size buys in time and costs in accuracy. */
#pragma once

#include "report/view.h"

/* Every series that has several batch sizes, or all of them if none has. Release with table_free().
 */
struct table batch_sizes_table(const struct view *view);

/* For plots/batch_figure.gp: the report's V3 if it has several batch sizes, and otherwise the
 * series that has the most. */
bool batch_sizes_write_figure_data(const struct view *view, FILE *file);
