#pragma once

#include "report/view.h"

/* One row for every timed cell, or for every other. Release with table_free(). */
struct table all_cells_table(const struct view *view);
struct table all_cells_untimed_table(const struct view *view);
