#include "worker/stopwatch.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "base/range.h"
#include "worker/cuda_context.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct {
    double wall_s, process_s, thread_s;
    long sleeps;
} last;
static double helpers_s;

static double read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static long count_sleeps(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* The CPU clocks are system calls, so they are read outside the wall clock. */
void stopwatch_start(struct reply *reply, const char *range) {
    cuda_context_wait();
    range_push(range);
    double own_s = read_clock(CLOCK_THREAD_CPUTIME_ID) - last.thread_s;
    double process_s = read_clock(CLOCK_PROCESS_CPUTIME_ID), wall_s = clock_now_s();
    reply->spans[SPAN_BETWEEN].wall_s += wall_s - last.wall_s;
    reply->spans[SPAN_BETWEEN].cpu_s += process_s - last.process_s - own_s;
    last.process_s = process_s;
    last.thread_s += own_s;
    last.sleeps = count_sleeps();
    last.wall_s = clock_now_s();
}

double stopwatch_stop(struct reply *reply, enum span_kind kind) {
    cuda_context_wait();
    double now_s = clock_now_s(), elapsed_s = now_s - last.wall_s;
    double process_s = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    reply->spans[kind].wall_s += elapsed_s;
    reply->spans[kind].cpu_s += process_s - last.process_s;
    double own_s = read_clock(CLOCK_THREAD_CPUTIME_ID) - last.thread_s;
    reply->spans[kind].own_s += count_sleeps() == last.sleeps ? fmin(own_s, elapsed_s) : elapsed_s;
    last.wall_s = now_s;
    last.process_s = process_s;
    last.thread_s += own_s;
    range_pop();
    return elapsed_s;
}

static bool add_if_helper(const struct procfs_entry *entry, pid_t worker) {
    clockid_t clock;
    if ((entry->parent == worker || entry->group == worker) && entry->id != worker &&
        clock_getcpuclockid(entry->id, &clock) == 0)
        helpers_s += read_clock(clock);
    return false;
}

double stopwatch_helpers_s(void) {
    struct rusage ended;
    siginfo_t unused;
    getrusage(RUSAGE_CHILDREN, &ended);
    helpers_s = (double)(ended.ru_utime.tv_sec + ended.ru_stime.tv_sec) +
                (double)(ended.ru_utime.tv_usec + ended.ru_stime.tv_usec) * 1e-6;
    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0)
        procfs_any(add_if_helper, getpid());
    return helpers_s;
}
