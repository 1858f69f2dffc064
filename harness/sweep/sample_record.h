/* A finished worker's reply as the sample that the result keeps, and the way back. */
#pragma once

#include "analysis/outcome.h"
#include "cell/cell.h"
#include "check/memo.h"
#include "worker/protocol.h"

/* Adds the times, the score and the metrics to `record`, which has load_s. `scores` has one for
 * each epoch that was trained, or is empty if they were not scored. */
void sample_record_fill(json_t *record, struct reply *reply, const struct exchange_arrays *arrays,
                        const json_t *scores, const struct workload *workload, struct memo *memo);

/* A new object of the facts that the plugin reported. */
json_t *sample_record_facts(struct reply *reply);

/* How many it trained: fewer than the workload's, if it stopped at a target. */
uint32_t sample_record_epochs(const struct sample *sample, const struct workload *workload);

/* Release with outcome_free(). */
struct outcome sample_record_outcome(const struct sample *sample, const struct workload *workload);

/* What is wrong with the sample that shows without any other to compare it with, or NULL. */
const char *sample_record_fault(const struct sample *sample, const struct workload *workload);
const char *sample_record_own_fault(const json_t *record, const struct workload *workload);
