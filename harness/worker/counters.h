/* The GPU's hardware counters, over one stretch of a run, through CUPTI's range profiler. They fit
 * in one pass, so no kernel is replayed. A driver may keep them for root. */
#pragma once

#include "worker/profile_log.h"

/* With the plugin's context current, and the device idle. A fault goes to counted->obstacle. */
void counters_start(struct profile_counters *counted);
void counters_stop(struct profile_counters *counted);
