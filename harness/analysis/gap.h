/* Whether two neighbours in a ranking can be told apart. */
#pragma once

#include <stddef.h>

enum gap { GAP_CLEAR, GAP_UNCLEAR, GAP_UNTESTED };

/* Clear if `next` is larger than `values` by more than the share `least`, with 95% confidence for
 * that many comparisons at once. Untested unless each has two values, which must be positive. */
enum gap gap_between(const double *values, size_t count, const double *next, size_t next_count,
                     double least, size_t comparisons);
