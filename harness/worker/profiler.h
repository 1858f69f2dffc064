/* A profiled run, as the phases see it. Without profiler_start(), the rest do nothing. */
#pragma once

#include "worker/profile_log.h"

#include <stdbool.h>

/* Before the plugin is loaded, so that the making of its context is seen. A run that `counts` has
 * the GPU's counters and nothing else, since they would slow down what is traced. */
void profiler_start(struct profile_log *log, bool counts);

/* With the device idle, and outside the clock. */
void profiler_enter(enum profile_phase phase);
void profiler_stop(void);
