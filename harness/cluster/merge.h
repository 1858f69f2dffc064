/* Joins result files into one, in which each cell has the machine that it ran on. */
#pragma once

#include "results/result.h"

/* Reads the files, of which there must be one at least, and copies their timelines to where the
 * result at `destination` keeps its own. Refuses different builds, datasets or shardings, and a
 * cell that two of them measured. Release with result_free(). */
struct result *merge_files(const char *const *paths, size_t count, const char *destination,
                           struct error *error);

/* "1, 3 to 5": those that a result's `shards` lack, or "". Interned. */
const char *merge_missing_shards(const json_t *shards);
