#pragma once

#include "base/error.h"
#include "report/exhibits.h"

/* Runs the exhibit's script, which reads and writes in `folder`. gnuplot says nothing of a write
 * that failed, so its files may be cut even if this succeeds. */
bool gnuplot_draw(const char *folder, const struct exhibit_row *row, struct error *error);
