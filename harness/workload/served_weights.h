#pragma once

#include "workload/workload.h"

/* The weights that a cell with task = infer is given: the seed's, after a short training by the
 * fp64 network. Untrained ones would leave most classes near a tie, and hide wrong answers. */
void served_weights_make(const struct workload *workload, struct weights *weights);
