/* How long the samples of a sweep will take. Unlike a prediction it always answers if it can, since
 * a rough time serves better than none. */
#pragma once

#include "results/result.h"

/* A list of the newest results in `folder` that can be read, up to 16 MB in all. */
struct result *forecast_read_recent(const char *folder);

/* For each cell of `result`, the wall time of one sample. It goes by the cell's own samples; or
 * else by its family in `result` and in the `earlier` results; or else by its variant's nearest
 * family; or else by the same cell in an earlier result, as inference and models trained together
 * must. NAN if there is none, or if the cell is not pending. Release with free(). */
double *forecast_samples(const struct result *result, struct result *earlier);
