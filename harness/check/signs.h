/* Signs that a sample's work was not all on its clock, or not on its threads. Honest samples show
 * one now and then, so a sign only sets the sample aside. Each text is interned, or NULL for none.
 */
#pragma once

#include "cell/cell.h"
#include "worker/protocol.h"

/* A cell is wrong once its samples with a sign are this many ahead of those without. */
enum { SIGNS_TO_CONVICT = 5 };

/* From the worker's own clocks. */
const char *signs_in_reply(const struct reply *reply, uint32_t threads, size_t weight_count);

/* Whether an epoch took so much less than expected that it may not have been trained. */
bool signs_is_too_fast(double epoch_s, double expected_s);

/* What a run on a seed that the variant has never met says of a sample that was too fast. */
const char *signs_in_unseen_run(double epoch_s, double unseen_epoch_s, bool has_same_weights);
