#include "worker/profiler.h"

#include "base/range.h"
#include "worker/recorder.h"
#include "worker/tracer.h"

#include <string.h>
#include <unistd.h>

enum { MOST_DEPTH = 32 };

static _Thread_local struct {
    char name[PROFILE_NAME_BYTES];
    int64_t start_ns;
} open_ranges[MOST_DEPTH];
static _Thread_local int depth;

static void observe_range(const char *name) {
    static _Thread_local uint32_t thread;
    thread = thread ? thread : (uint32_t)gettid();
    if (name && depth++ < MOST_DEPTH) {
        *stpncpy(open_ranges[depth - 1].name, name, PROFILE_NAME_BYTES - 1) = '\0';
        open_ranges[depth - 1].start_ns = recorder_now_ns();
    } else if (!name && depth > MOST_DEPTH) {
        depth--;
        recorder_add_dropped(1);
    } else if (!name && depth > 0) {
        depth--;
        recorder_add(&(struct activity){PROFILE_RANGE, open_ranges[depth].name, thread,
                                        open_ranges[depth].start_ns, recorder_now_ns(), 0});
    }
}

void profiler_start(struct profile_log *log) {
    recorder_start(log);
    range_observe(observe_range);
    tracer_start(log->gpu_obstacle, sizeof log->gpu_obstacle);
}

void profiler_enter(enum profile_phase phase) {
    tracer_flush();
    recorder_set_phase(phase);
}

void profiler_stop(void) {
    tracer_flush();
    recorder_stop();
}
