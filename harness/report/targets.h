#pragma once

#include "report/view.h"

/* For each target accuracy, the trials that aimed at it, the fastest first. Release with
 * table_free(). */
struct table targets_table(const struct view *view);
