/* What --retry runs again: cells that failed or timed out, and profiles that failed. */
#pragma once

#include "results/result.h"

bool retry_has_work(const struct result *result);

/* Makes those pending, with the samples that they have. A plugin that gave nothing else is
 * forgotten with its cells, since it may have been mended, or its cells guessed at. */
void retry_reopen(struct result **result);
