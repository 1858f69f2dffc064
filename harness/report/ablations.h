/* What one changed option does. Release each with table_free(). */
#pragma once

#include "report/view.h"

/* A row for each option of a cell for which the same cell ran with that option's default. */
struct table ablations_table(const struct view *view);

/* The cells that timed their loading, each beside read() on one thread. */
struct table ablations_loading_table(const struct view *view);
