/* The grid path: any shape, any precision, any card. */
#pragma once

#include "problem.cuh"

/* What the phases of one step hand each other. All but b2 are arrays of operands. */
struct parcels {
    uint4 *w1;            /* [unit tile][chunk], of [unit][input] times W1_GAIN */
    uint4 *w2;            /* [class tile][unit tile], of [unit][class] */
    uint4 *b2;            /* [class tile][lane], as load_b2() gives them */
    uint4 *hidden;        /* [32 units][row tile][unit tile], of [unit][row] */
    uint4 *hidden_errors; /* the same, times GAIN */
    uint4 *output_errors; /* [class tile][row tile], of [row][class] times GAIN, middle swapped */
};

/* Steps take turns at RING sets of parcels, which lie one after another. */
enum { RING = 4 };

struct grid_buffers {
    parcels first;
    size_t set_vectors, pixel_set_vectors;
    uint32_t row_tiles;       /* that a set has room for */
    uint32_t *arrivals;       /* at the grid's barrier */
    uint4 *pixels;            /* RING sets of a step's rows, as [row tile][slab] */
    uint32_t *order, *labels; /* of the epoch's rows */
    float4 *logits;           /* for each block, when there are too many for its registers */
};

/* How a step is cut into tasks, and their order. A block's workers stand `abreast`, each with its
 * own units, and the rest of them split the depth of the product. */
struct grid_tasks {
    uint32_t forward_rows, forward_abreast;
    uint32_t update_slabs, update_abreast;
    uint32_t update_depth; /* the row tiles that a worker loads at once */
    bool w2_first;
};

struct grid_path {
    const struct grid_kernels *kernels;
    grid_tasks tasks;
    grid_buffers buffers;
};

/* Whether the job sets any that only this path has. */
bool grid_has_options(const mlpbench_job *job);
int grid_create(grid_path *path, const queue &on, const mlpbench_job *job);
int grid_enqueue_epoch(const grid_path &path, const queue &on, const epoch_work &work);
