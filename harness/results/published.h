/* Figures from "Optimizing MNIST Classification Using CUDA", by Saad Nadeem, Mustafa Iqbal and
 * Hassaan Anwar. They are shown beside ours, and never enter a ratio. */
#pragma once

#include <stddef.h>

#define PUBLISHED_BASELINE "sequential"
#define PUBLISHED_BATCH_STUDY "cuda-optimized" /* the variant of its batch-size table */
#define PUBLISHED_USUAL_BATCH 64
#define PUBLISHED_WORKLOAD "MNIST, 128 hidden units, 3 epochs, rate 0.01, seed 1"
#define PUBLISHED_LOADING                                                                          \
    "memory-mapped, parallel loading took it from 0.625 s to 0.22 s, and a threaded file reader "  \
    "did not help"

struct published_version {
    const char *version; /* "V1" */
    const char *variant;
    const char *precision; /* NULL if the report does not say */
    double batch;
    double speedup;      /* V1's total time over this one's; NAN if the report gives none */
    const char *profile; /* what its profile showed, or NULL */
};

/* By variant, or by version in either case. NULL if the report has no such thing. */
const struct published_version *published_for_variant(const char *variant);
const struct published_version *published_for_version(const char *version);

/* What the report says of the thing that a variant's option switches, or NULL. */
const char *published_claim(const char *variant, const char *option);
