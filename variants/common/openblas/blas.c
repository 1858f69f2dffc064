#include "blas.h"

#include "common/hooks.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Tests rename it, since a machine may set the real one to keep its OpenBLAS from crashing. */
#ifndef KERNELS_VARIABLE
#define KERNELS_VARIABLE "OPENBLAS_CORETYPE"
#endif

struct blas blas;

static void *library;
static const char *(*get_config)(void), *(*get_kernels)(void);
static void (*set_threads)(int count);
static int (*get_threads)(void);
static char choice[128]; /* who chose the kernels; empty until they are known to be right */

/* OpenBLAS's x86 kernel sets that lack AVX-512, and from Sandybridge on AVX2 too. */
static const char *const narrow_kernels[] = {
    "Haswell", "Zen",       "Excavator", "Sandybridge", "Steamroller", "Piledriver",   "Bulldozer",
    "Bobcat",  "Barcelona", "Opteron",   "Nano",        "Nehalem",     "Opteron_SSE3", "Dunnington",
    "Penryn",  "Core2",     "Atom",      "Prescott",    "Katmai",      "Unknown"};
enum { FIRST_WITHOUT_AVX2 = 3 };

/* The kernels that this CPU should have instead of `kernels`, or NULL if those will do. A release
 * that is older than the CPU falls back to SSE3, and is then several times too slow to be a peer.
 */
static const char *wider_kernels(const char *kernels) {
#ifdef __x86_64__
    bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    bool has_avx512 = false, has_avx2 = false;
#endif
    for (size_t i = has_avx512 ? 0 : FIRST_WITHOUT_AVX2;
         has_avx2 && i < sizeof narrow_kernels / sizeof *narrow_kernels; i++)
        if (strcasecmp(kernels, narrow_kernels[i]) == 0)
            return has_avx512 ? "SkylakeX" : "Haswell";
    return NULL;
}

#define FIND(pointer, name) (*(void **)&(pointer) = dlsym(library, name))

static int open_library(const struct mlpbench_services *services) {
    library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    if (library && FIND(blas.sgemm, "cblas_sgemm") && FIND(blas.sgemv, "cblas_sgemv") &&
        FIND(blas.sger, "cblas_sger") && FIND(get_config, "openblas_get_config") &&
        FIND(get_kernels, "openblas_get_corename") &&
        FIND(set_threads, "openblas_set_num_threads") &&
        FIND(get_threads, "openblas_get_num_threads"))
        return MLPBENCH_OK;
    return services->decline("it needs OpenBLAS, the package libopenblas0 (%s)", dlerror());
}

int blas_load(const struct mlpbench_services *services) {
    if (*choice)
        return MLPBENCH_OK;
    /* A bundle has these beside OpenBLAS, where only this plugin's own search path leads. */
    dlopen("libquadmath.so.0", RTLD_LAZY);
    dlopen("libgfortran.so.5", RTLD_LAZY);
    /* Otherwise it starts a thread for each core as it loads, and they spin for a while. */
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    TRY(open_library(services));

    bool by_user = getenv(KERNELS_VARIABLE) != NULL;
    const char *wider = by_user ? NULL : wider_kernels(get_kernels());
    if (!wider) {
        snprintf(choice, sizeof choice, by_user ? KERNELS_VARIABLE : "OpenBLAS");
        return MLPBENCH_OK;
    }
    char picked[64];
    snprintf(picked, sizeof picked, "%s", get_kernels());
    dlclose(library);
    setenv(KERNELS_VARIABLE, wider, true);
    TRY(open_library(services));
    if (wider_kernels(get_kernels()))
        return services->decline("this OpenBLAS uses its %s kernels, and the CPU can run %s's; "
                                 "set " KERNELS_VARIABLE "=%s to time it even so",
                                 get_kernels(), wider, get_kernels());
    snprintf(choice, sizeof choice, "mlpbench, since OpenBLAS picked %s", picked);
    return MLPBENCH_OK;
}

/* The kernels prefetch past the part of OpenBLAS's buffers that a small product fills. Where those
 * pages were never touched, each prefetch walks the page tables, which in a virtual machine can
 * double the product's time. One large product touches them. */
static void touch_buffers(void) {
    enum { SIDE = 1024, DEPTH = 512 };
    static int touched_threads;
    float *values = touched_threads < get_threads() ? calloc(SIDE, sizeof(float[2 * SIDE])) : NULL;
    if (!values)
        return;
    blas.sgemm(BLAS_ROW_MAJOR, BLAS_PLAIN, BLAS_PLAIN, SIDE, SIDE, DEPTH, 1, values, SIDE, values,
               SIDE, 0, values + (size_t)SIDE * SIDE, SIDE);
    touched_threads = get_threads();
    free(values);
}

void blas_start(const struct mlpbench_job *job) {
    char threads[16];
    set_threads((int)job->threads);
    touch_buffers();
    snprintf(threads, sizeof threads, "%d", get_threads());
    job->services->report_fact("threads", threads);
    job->services->report_fact("openblas", get_config());
    job->services->report_fact("kernels", get_kernels());
    job->services->report_fact("kernels_chosen_by", choice);
}
