#include "cell/paper.h"

#include "base/array.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const struct paper_version paper_versions[PAPER_RUNGS + 1] = {
    {"", "", NULL, 0, NAN, NULL},
    {"V1", "sequential", "fp64", 1, 1, NULL},
    {"V2", "cuda-naive", NULL, 1, 0.62,
     "the gradient kernel took 70.2% of GPU time and the product kernel 20.5%, and API calls "
     "about 22.8 s"},
    {"V3", "cuda-optimized", "fp32", 64, 34.79, NULL},
    {"V4", "wmma", "fp16", 64, NAN, NULL},
    {"V5", "openacc", NULL, 1, NAN, NULL},
    {"V6", "cublas", "tf32", 64, 22.73, "kernels took 364 ms, and API calls about 756 ms"},
};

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

const char *paper_claim(unsigned rung, const char *option) {
    FOR_EACH (each, claims, COUNT_OF(claims))
        if (rung == PAPER_STUDIED_RUNG && strcmp(each->option, option) == 0)
            return each->claim;
    return "";
}

const char *paper_variant_meant(const char *name) {
    FOR_EACH (version, paper_versions, COUNT_OF(paper_versions))
        if (strcasecmp(version->name, name) == 0)
            return version->variant;
    return name;
}
