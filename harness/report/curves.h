#pragma once

#include "report/view.h"

/* Loss and accuracy by epoch, for the first problem. Variants all learn alike, so there is one
 * curve for each batch size and rate. False if no cell has two epochs. */
bool curves_write_figure_data(const struct view *view, FILE *file);
