/* Tables with a column for each machine. Release each with table_free(). */
#pragma once

#include "report/view.h"

/* What each is, by its newest result. */
struct table machines_table(const struct view *view);

/* The train time of each cell that ran on more than one. */
struct table machines_side_by_side_table(const struct view *view);
