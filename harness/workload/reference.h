/* A whole training by the fp64 network. */
#pragma once

#include "analysis/outcome.h"
#include "workload/workload.h"

/* Both return false if the program was interrupted. Release `outcome` with outcome_free(), whatever
 * they return. */
bool reference_run(struct outcome *outcome, const struct workload *workload);

/* The same from slightly different weights, with rounded arithmetic: what an honest variant of full
 * or of reduced precision might give. Each `trial` is a different perturbation. */
bool reference_run_perturbed(struct outcome *outcome, const struct workload *workload, bool reduced,
                             unsigned trial);
