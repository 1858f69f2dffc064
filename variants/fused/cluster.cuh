/* The cluster path: small batches of a network that fits in the registers of nine multiprocessors.
 */
#pragma once

#include "problem.cuh"

/* CUDA 12.1 brought st.async, by which the blocks send. */
#define CLUSTER_IS_BUILT (CUDART_VERSION >= 12010)

/* How an epoch's steps lie in windows of 64 slots, which are 4 tiles of 16. A slot holds a row or
 * nothing. Steps of up to 16 rows share a tile; a larger one has 2 tiles, or 1 or 2 windows. */
struct window_plan {
    uint32_t group_slots, group_steps; /* a group is that tile, or those tiles or windows */
    uint32_t windows;
    uint32_t chunks; /* of 16 inputs */
};

struct window_buffers {
    uint4 *pixels;               /* [window][chunk][slot] */
    struct window_brief *briefs; /* [window] */
    float *logits;               /* [slot][16] */
};

struct cluster_path {
    const struct cluster_kernels *kernels;
    window_buffers buffers;
    uint32_t blocks;
};

/* Whether the job sets any that only this path has. */
bool cluster_has_options(const mlpbench_job *job);
/* Why the job cannot take this path on this card, or null if it can. */
const char *cluster_obstacle(const queue &on, const mlpbench_job *job);
int cluster_create(cluster_path *path, const queue &on, const mlpbench_job *job);
int cluster_enqueue_epoch(const cluster_path &path, const queue &on, const epoch_work &work);
