#include "results/published.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const struct published_version versions[] = {
    {"V1", "sequential", "fp64", 1, 1, NULL},
    {"V2", "cuda-naive", NULL, 1, 0.62,
     "the gradient kernel took 70.2% of GPU time and the product kernel 20.5%, and API calls "
     "about 22.8 s"},
    {"V3", "cuda-optimized", "fp32", 64, 34.79, NULL},
    {"V4", "wmma", "fp16", 64, NAN, NULL},
    {"V5", "openacc", NULL, 1, NAN, NULL},
    {"V6", "cublas", "tf32", 64, 22.73, "kernels took 364 ms, and API calls about 756 ms"},
};

/* All are about V3. */
static const struct {
    const char *option, *claim;
} claims[] = {
    {"pinned", "pinned memory helps"},
    {"double_buffer", "double buffering helps"},
    {"update_stream", "an update stream gains 15 to 20%"},
    {"fused_relu", "fusing the product and ReLU helps"},
    {"warp_reduce", "warp reductions help"},
    {"static_buffers", "allocating once helps"},
    {"block_size", "tuned launch shapes help"},
    {"single_kernel", "one kernel for both passes does not help"},
    {"transposed", "transposed weights do not help"},
    {"shared_tiles", "shared-memory tiling does not help"},
    {"texture", "texture fetches do not help"},
    {"unroll", "unrolling by hand does not help"},
    {"streams", "more than 3 streams do not help"},
};

const char *published_claim(const char *variant, const char *option) {
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        if (strcmp(variant, PUBLISHED_BATCH_STUDY) == 0 && strcmp(claims[i].option, option) == 0)
            return claims[i].claim;
    return NULL;
}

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
