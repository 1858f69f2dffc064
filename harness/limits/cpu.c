#include "limits/cpu.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "base/resources.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUMS = 12, /* in flight, which covers a multiply-add's latency on two ports */
    TURNS = 200000,
    TRIALS = 20,
    CACHED_BYTES = 12 << 10,
    CACHE_PASSES = 5000,
    MEMORY_TRIALS = 3
};
#define LEAST_MEMORY_BYTES 64e6
#define MOST_MEMORY_BYTES 768e6

/* A limit must not depend on how the harness was built. make/harness.mk sees to the rest. */
#define AT_FULL_SPEED __attribute__((noinline, no_sanitize("address", "undefined")))
#define UNROLLED _Pragma("GCC unroll 12")

/* Each returns how many operations it made, or bytes it read. */
#define ARITHMETIC(name, target, number, width, holder)                                            \
    target AT_FULL_SPEED static double name(const char *unused, size_t turns) {                    \
        typedef number vector __attribute__((vector_size(width)));                                 \
        vector sums[SUMS] = {0}, factor = {0};                                                     \
        (void)unused;                                                                              \
        for (size_t turn = 0; turn < turns; turn++)                                                \
            UNROLLED for (int i = 0; i < SUMS; i++) {                                              \
                __asm__ volatile("" : holder(sums[i]), holder(factor));                            \
                sums[i] = sums[i] * factor + factor;                                               \
            }                                                                                      \
        return 2.0 * SUMS * (double)turns * (width) / sizeof(number);                              \
    }

#define READING(name, target, width, holder)                                                       \
    target AT_FULL_SPEED static double name(const char *bytes, size_t size) {                      \
        typedef float vector __attribute__((vector_size(width)));                                  \
        const vector *at = (const vector *)bytes, *end = at + size / (width) / SUMS * SUMS;        \
        for (; at < end; at += SUMS)                                                               \
            UNROLLED for (int i = 0; i < SUMS; i++) {                                              \
                vector loaded = at[i];                                                             \
                __asm__ volatile("" : holder(loaded));                                             \
            }                                                                                      \
        return (double)((const char *)end - bytes);                                                \
    }

typedef double loop(const char *bytes, size_t size);

struct loops {
    loop *fp64, *fp32, *read;
};

#define LOOPS(name, target, width, holder)                                                         \
    ARITHMETIC(name##_fp64, target, double, width, holder)                                         \
    ARITHMETIC(name##_fp32, target, float, width, holder)                                          \
    READING(name##_read, target, width, holder)                                                    \
    static const struct loops name = {name##_fp64, name##_fp32, name##_read};

#ifdef __x86_64__
LOOPS(avx512, __attribute__((target("avx512f"))), 64, "+v")
LOOPS(avx2, __attribute__((target("avx2,fma"))), 32, "+x")
LOOPS(portable, , 16, "+x")
#elif defined(__aarch64__)
LOOPS(portable, , 16, "+w")
#else
LOOPS(portable, , 16, "+m")
#endif

static struct loops widest_loops(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return avx2;
#endif
    return portable;
}

/* Each thread runs the loop `passes` times, on its own `size` bytes. */
struct trial {
    loop *run;
    const char *bytes;
    size_t size, passes, threads;
    double work; /* of one thread */
};

static void run_share(void *user, size_t thread) {
    struct trial *trial = user;
    double work = 0;
    for (size_t pass = 0; pass < trial->passes; pass++)
        work += trial->run(trial->bytes ? trial->bytes + thread * trial->size : NULL, trial->size);
    if (thread == 0)
        trial->work = work;
}

static double best_rate(struct trial trial, int trials) {
    double best = 0;
    for (int i = 0; i < trials; i++) {
        double start_s = clock_now_s();
        parallel_for(trial.threads, trial.threads, run_share, &trial);
        best = fmax(best, (double)trial.threads * trial.work / (clock_now_s() - start_s));
    }
    return best;
}

bool cpu_measure(struct limits *limits, struct error *error) {
    const struct loops loops = widest_loops();
    size_t cores = (size_t)fmin(resources_affinity_cores(), resources_quota_cores());
    double cache_bytes =
        fmax((double)sysconf(_SC_LEVEL3_CACHE_SIZE), (double)sysconf(_SC_LEVEL2_CACHE_SIZE));
    double wanted = fmin(fmax(4 * cache_bytes, LEAST_MEMORY_BYTES), MOST_MEMORY_BYTES);
    size_t lots = (size_t)fmin(wanted, resources_free_bytes("/") / 4) / cores / CACHED_BYTES;
    size_t share = (lots ? lots : 1) * CACHED_BYTES;
    char *bytes = aligned_alloc(64, cores * share);
    if (!bytes)
        return error_set(error, "there is no memory to measure with");
    memset(bytes, 1, cores * share);
    double *of = limits->of;
    of[LIMIT_FP64] = best_rate((struct trial){loops.fp64, NULL, TURNS, 1, .threads = 1}, TRIALS);
    of[LIMIT_FP32] = best_rate((struct trial){loops.fp32, NULL, TURNS, 1, .threads = 1}, TRIALS);
    of[LIMIT_CACHE] = best_rate(
        (struct trial){loops.read, bytes, CACHED_BYTES, CACHE_PASSES, .threads = 1}, TRIALS);
    of[LIMIT_MEMORY] =
        best_rate((struct trial){loops.read, bytes, cores * share, 1, .threads = 1}, MEMORY_TRIALS);
    of[LIMIT_ALL_CORES] =
        best_rate((struct trial){loops.read, bytes, share, 1, .threads = cores}, MEMORY_TRIALS);
    of[LIMIT_CORES] = (double)cores;
    of[LIMIT_CACHE_BYTES] = cache_bytes > 0 ? cache_bytes : NAN;
    free(bytes);
    return true;
}
