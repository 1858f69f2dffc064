/* What tuning gained. */
#pragma once

#include "report/view.h"

/* From the cells with `tuned`, each against the same cell without. */
struct table tuning_gain_table(const struct view *view);

/* From what tuner_run() gave, each with its cell's `label` added. */
struct table tuning_search_table(const json_t *tunings);
