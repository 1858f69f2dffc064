/* The trials that no other is both as fast as and as accurate as. */
#pragma once

#include "report/view.h"

/* For each problem that has more than one trial. Release with table_free(). */
struct table frontier_table(const struct view *view);

/* For the first of those. False if there is none. */
bool frontier_write_figure_data(const struct view *view, FILE *file);
