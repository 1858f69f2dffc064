/* What each codec saves in memory, and costs in time and accuracy. */
#pragma once

#include "report/view.h"

/* From the metrics that docs/storage.md lists, which any plugin may report. */
struct table storage_table(const struct view *view);
