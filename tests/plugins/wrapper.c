/* The plugin at the path INNER, built again with a difference:
 *
 *   -DSLOWDOWN=0.15   each epoch spins for that share of its own time
 *   -DPAUSE_MS=10     each epoch sleeps that long
 *   -DBROKEN=1        create fails
 *   -DNUMBER=7        nothing but the checksum
 *
 * The environment stands for the machine, and so touches every build: WRAPPER_PAUSE_MS adds to the
 * pause, WRAPPER_LIBRARY becomes a fact, and create fails while the file WRAPPER_FAULT exists,
 * which it removes if the name ends in "once". */
#define mlpbench_variant_v1 declared_const
#include <mlpbench/variant.h>
#undef mlpbench_variant_v1

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef INNER
#define INNER ""
#endif
#ifndef SLOWDOWN
#define SLOWDOWN 0
#endif
#ifndef PAUSE_MS
#define PAUSE_MS 0
#endif
#ifndef BROKEN
#define BROKEN 0
#endif
#ifndef NUMBER
#define NUMBER 0
#endif

struct mlpbench_variant mlpbench_variant_v1;
const int wrapper_number = NUMBER;
static const struct mlpbench_variant *inner;

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int create(const struct mlpbench_job *job, void **context) {
    const char *fault = getenv("WRAPPER_FAULT"), *library = getenv("WRAPPER_LIBRARY");
    if (library)
        job->services->report_fact("library", library);
    if (fault && access(fault, F_OK) == 0) {
        if (strstr(fault, "once"))
            unlink(fault);
        return job->services->fail("the machine is at fault");
    }
    return BROKEN ? job->services->fail("this build is broken") : inner->create(job, context);
}

static int train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                       struct mlpbench_epoch *epoch) {
    double start_s = now_s();
    int status = inner->train_epoch(context, order, count, rate, epoch);
    double end_s = start_s + (now_s() - start_s) * (1 + SLOWDOWN);
    while (now_s() < end_s)
        continue;
    const char *added = getenv("WRAPPER_PAUSE_MS");
    long pause_ms = PAUSE_MS + (added ? strtol(added, NULL, 10) : 0);
    if (pause_ms > 0)
        usleep((useconds_t)(1000 * pause_ms));
    return status;
}

__attribute__((constructor)) static void wrap(void) {
    void *library = dlopen(INNER, RTLD_NOW);
    inner = library ? dlsym(library, "mlpbench_variant_v1") : NULL;
    if (!inner)
        return;
    mlpbench_variant_v1 = *inner;
    mlpbench_variant_v1.create = create;
    mlpbench_variant_v1.train_epoch = train_epoch;
}
