#pragma once

#include "report/view.h"

/* Each variant that ran in several precisions, or that departs from the workload. Release with
 * table_free(). */
struct table precisions_table(const struct view *view);
