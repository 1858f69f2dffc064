/* The cluster path: small batches of a network whose W1 fits in the card's registers. */
#pragma once

#include "problem.cuh"

/* How an epoch's steps lie in windows of 64 slots, which are 4 tiles of 16. A slot holds a row or
 * nothing. Steps of up to 16 rows share a tile, and a larger one has whole turns to itself. */
struct window_plan {
    uint32_t turn_tiles;               /* those that go through the serial block together */
    uint32_t group_slots, group_steps; /* a group is that tile, or those turns */
    uint32_t windows;
    uint32_t chunks; /* of 16 inputs */
};

struct window_buffers {
    uint4 *pixels;               /* [window][chunk][slot] */
    void *briefs;                /* a window_brief for each window */
    float4 *logits;              /* [8 slots][class tile][lane], kept for the score */
    struct logit_exchange *post; /* between clusters */
};

struct cluster_path {
    const struct cluster_kernels *kernels;
    window_buffers buffers;
    uint32_t clusters, blocks; /* and the blocks of each */
};

/* Whether the job sets any that only this path has. */
bool cluster_has_options(const mlpbench_job *job);
/* Why the job cannot take this path on this card, or null if it can. */
const char *cluster_obstacle(const queue &on, const mlpbench_job *job);
bool cluster_is_faster(const mlpbench_job *job);
int cluster_create(cluster_path *path, const queue &on, const mlpbench_job *job);
int cluster_enqueue_epoch(const cluster_path &path, const queue &on, const epoch_work &work);
