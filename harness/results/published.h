/* Figures from "Optimizing MNIST Classification Using CUDA", by Saad Nadeem, Mustafa Iqbal and
 * Hassaan Anwar. They are shown beside ours, and never enter a ratio. */
#pragma once

#include <stddef.h>

#define PUBLISHED_BASELINE "sequential"
#define PUBLISHED_BATCH_STUDY "cuda-optimized" /* the variant of its batch-size table */
#define PUBLISHED_USUAL_BATCH 64

struct published_version {
    const char *version; /* "V1" */
    const char *variant;
    const char *precision; /* NULL if the report does not say */
    double batch;
    double speedup; /* V1's total time over this one's; NAN if the report gives none */
};

/* By variant, or by version in either case. NULL if the report has no such thing. */
const struct published_version *published_for_variant(const char *variant);
const struct published_version *published_for_version(const char *version);
