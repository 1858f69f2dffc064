#include "worker/profiler.h"

#include "base/range.h"
#include "worker/counters.h"
#include "worker/nvtx.h"
#include "worker/range_stack.h"
#include "worker/recorder.h"
#include "worker/tracer.h"

static void observe_range(const char *name) {
    static _Thread_local struct range_stack stack;
    if (name)
        range_stack_push(&stack, NULL, name);
    else
        range_stack_pop(&stack, NULL);
}

static struct profile_counters *counted;

void profiler_start(struct profile_log *log, bool counts) {
    counted = counts ? &log->counted : NULL;
    if (counts)
        return;
    recorder_start(log);
    range_observe(observe_range);
    nvtx_listen();
    tracer_start(log->gpu_obstacle, sizeof log->gpu_obstacle);
}

void profiler_enter(enum profile_phase phase) {
    tracer_flush();
    recorder_set_phase(phase);
    if (counted)
        (phase == PROFILE_TRAIN ? counters_start : counters_stop)(counted);
}

void profiler_stop(void) {
    tracer_flush();
    recorder_stop();
}
