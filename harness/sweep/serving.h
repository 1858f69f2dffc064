/* The parent's side of a sample with task = infer. */
#pragma once

#include "sweep/attempt.h"

/* Supplies the weights, and has the worker make its run of requests. */
enum process_outcome serving_run(struct attempt *attempt, struct process *process);

/* Checks every answer, and fills the attempt's record and `answer_fault`. */
void serving_record(struct attempt *attempt);
