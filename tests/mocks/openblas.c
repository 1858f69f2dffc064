/* An OpenBLAS that does not know this CPU, and so picks its oldest kernels as it loads. It obeys
 * MOCK_CORETYPE unless MOCK_ONE_KERNEL_SET is set. Its products are the real library's, whose
 * path is in MOCK_OPENBLAS. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static char kernels[64];
static void *real;

__attribute__((constructor)) static void choose(void) {
    const char *wanted = getenv("MOCK_ONE_KERNEL_SET") ? NULL : getenv("MOCK_CORETYPE");
    snprintf(kernels, sizeof kernels, "%s", wanted ? wanted : "Prescott");
    real = dlopen(getenv("MOCK_OPENBLAS"), RTLD_NOW);
}

__attribute__((destructor)) static void release(void) {
    dlclose(real);
}

const char *openblas_get_corename(void);
const char *openblas_get_corename(void) {
    return kernels;
}

/* The plugin finds its functions with dlsym, which runs these resolvers after the constructor. */
typedef void (*function)(void);
#define FORWARD(name)                                                                              \
    __attribute__((used)) static function find_##name(void) {                                      \
        function found;                                                                            \
        *(void **)&found = dlsym(real, #name);                                                     \
        return found;                                                                              \
    }                                                                                              \
    void name(void) __attribute__((ifunc("find_" #name)))

FORWARD(cblas_sgemm);
FORWARD(cblas_sgemv);
FORWARD(cblas_sger);
FORWARD(openblas_get_config);
FORWARD(openblas_set_num_threads);
FORWARD(openblas_get_num_threads);
