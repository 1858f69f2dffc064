/* Trains a workload's models in waves, each as large as a bounded amount of memory allows. */
#pragma once

#include "sweep/attempt.h"

/* Sets the request's counts of models. */
void waves_size(struct request *request, const struct workload *workload,
                const struct plugin *plugin);

/* Unless a model fails its check, as attempt->checked then says, it leaves the exchange as if the
 * best model alone had been trained, in the time that all took. */
enum process_outcome waves_train(struct attempt *attempt, struct process *process);
