/* Figures from "Optimizing MNIST Classification Using CUDA", by Saad Nadeem, Mustafa Iqbal and
 * Hassaan Anwar. They are shown beside ours, and never enter a ratio. */
#pragma once

/* The paper's versions V1 to V6 are the rungs of a ladder. */
enum {
    PAPER_BASELINE_RUNG = 1,
    PAPER_STUDIED_RUNG = 3, /* that of its batch-size table, and of its claims */
    PAPER_RUNGS = 6,
    PAPER_USUAL_BATCH = 64,
};

#define PAPER_WORKLOAD "MNIST, 128 hidden units, 3 epochs, rate 0.01, seed 1"
#define PAPER_LOADING                                                                              \
    "memory-mapped, parallel loading took it from 0.625 s to 0.22 s, and a threaded file reader "  \
    "did not help"

/* By rung. The first row is empty, and is for a variant that is none of them. */
extern const struct paper_version {
    const char *name;      /* "V1" */
    const char *variant;   /* what that name stands for in a sweep */
    const char *precision; /* NULL if the paper does not say */
    double batch;
    double speedup;      /* V1's total time over this one's; NAN if the paper gives none */
    const char *profile; /* what its profile showed, or NULL */
} paper_versions[PAPER_RUNGS + 1];

/* The variant that "v1" to "v6" stands for, in either case. Any other name stands for itself. */
const char *paper_variant_meant(const char *name);

/* What the paper says of the thing that a rung's option switches, or "". */
const char *paper_claim(unsigned rung, const char *option);
