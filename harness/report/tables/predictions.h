/* The tables of `predict`. */
#pragma once

#include "base/json.h"
#include "report/table.h"

/* Each takes what answer_query() gave. */
struct table predictions_cell_table(const json_t *answer);
struct table predictions_ranks_table(const json_t *answer);
struct table predictions_model_table(const json_t *answer);
struct table predictions_price_table(const json_t *answer);
struct table predictions_held_out_table(const json_t *answer);
