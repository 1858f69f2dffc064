/* The tables of `predict`, and how well its models do on a report's cells. */
#pragma once

#include "report/view.h"

/* Each takes what answer_query() gave. */
struct table predictions_cell_table(const json_t *answer);
struct table predictions_ranks_table(const json_t *answer);
struct table predictions_model_table(const json_t *answer);
struct table predictions_price_table(const json_t *answer);
struct table predictions_held_out_table(const json_t *answer);

/* For the families that were swept over several sizes at once. */
struct table predictions_report_table(const struct view *view);
bool predictions_write_figure_data(const struct view *view, FILE *file);
