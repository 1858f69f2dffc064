/* The first step of plot_make(): which cells a request covers, and their values. */
#pragma once

#include "report/plot/plot.h"

/* Gives the plot its points, with only their entries and values. Fails if there is none. */
bool points_gather(struct plot *plot, const struct report *report, struct error *error);

/* The entry's traits without its variant and all that is the variant's own: precision and options.
 */
const struct setting *points_without_variant(const struct report_entry *entry,
                                             const struct setting *traits);
