/* A finished worker's reply as the sample that the result keeps. */
#pragma once

#include "sweep/attempt.h"

/* Fills the attempt's training, and adds the times, the score and the metrics to its record, which
 * has load_s. `scores` has one for each epoch that was trained, or none if they were not scored. */
void sample_record_fill(struct attempt *attempt, const json_t *scores, struct check_cache *cache);

/* A new object of the facts that the plugin reported. */
json_t *sample_record_facts(struct reply *reply);

/* What is wrong with the sample that shows without the reference, or NULL. */
const char *sample_record_fault(const json_t *record, const struct workload *workload);

/* The part of the record that does not depend on the task. */
void sample_record_fill_process(const struct attempt *attempt);
