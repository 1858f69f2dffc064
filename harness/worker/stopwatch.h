/* The clocks around a plugin's hooks. */
#pragma once

#include "worker/protocol.h"

/* Both wait for the GPU first. The time since the last stop goes to SPAN_BETWEEN. */
void stopwatch_start(struct reply *reply, const char *range);

/* Adds to that span of the reply, and returns the wall time. */
double stopwatch_stop(struct reply *reply, enum span_kind kind);

/* The CPU time so far of the processes that the plugin has started. It is slow if there are any. */
double stopwatch_helpers_s(void);
