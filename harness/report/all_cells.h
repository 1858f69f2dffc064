#pragma once

#include "report/view.h"

/* One row for every timed cell. Release with table_free(). */
struct table all_cells_table(const struct view *view);
