/* What --retry runs again: cells that failed or timed out, and profiles that failed. */
#pragma once

#include "base/json.h"

bool retry_has_work(const json_t *result);

/* Makes those pending, with the samples that they have. A plugin that gave nothing else is
 * forgotten with its cells, since it may have been mended, or its cells guessed at. */
void retry_reopen(json_t *result);
