/* Each variant's lead over the fastest peer. */
#pragma once

#include "report/view.h"

/* Release with table_free(). */
struct table peers_table(const struct view *view);

/* For plots/peer_chart.gp: the series with the most batch sizes in the table, a GPU's if any. */
bool peers_write_chart_data(const struct view *view, FILE *file);
