#include "results/published.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const struct published_version versions[] = {
    {"V1", "sequential", "fp64", 1, 1},
    {"V2", "cuda-naive", NULL, 1, 0.62},
    {"V3", "cuda-optimized", "fp32", 64, 34.79},
    {"V4", "wmma", "fp16", 64, NAN},
    {"V5", "openacc", NULL, 1, NAN},
    {"V6", "cublas", "tf32", 64, 22.73},
};

const struct published_version *published_for_variant(const char *variant) {
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (strcmp(versions[i].variant, variant) == 0)
            return &versions[i];
    return NULL;
}

const struct published_version *published_for_version(const char *version) {
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (strcasecmp(versions[i].version, version) == 0)
            return &versions[i];
    return NULL;
}
