/* The grid path: any shape, any precision, any card. It also does the inference for both paths. */
#pragma once

#include "problem.cuh"

/* A slab is 32 inputs or units. Rows of pixels are kept as [slab][row][32]. */
enum { SLAB = INPUT_MULTIPLE };

/* What the phases of one step hand each other. 16-bit values are scaled by the format's GAIN. */
struct parcels {
    uint16_t *w1;            /* [piece][slab][unit][32], each four inputs in the order 0, 2, 1, 3 */
    float *w2;               /* as network::second */
    float *hidden;           /* [row][units] */
    float *output_errors;    /* [row][class_room] */
    uint16_t *hidden_errors; /* [piece][slab][row][32] */
};

/* Steps take turns at RING sets of parcels, which lie one after another. */
enum { RING = 4 };

struct grid_buffers {
    parcels first;
    size_t set_bytes, pixel_set_bytes;
    uint32_t row_room;        /* of hidden_errors, and of a set of pixels */
    uint32_t *arrivals;       /* at the grid's barrier */
    uint8_t *pixels;          /* RING sets of a step's rows, or some test rows */
    uint32_t *order, *labels; /* of the epoch's rows */
    float *logits;            /* [row][class_room] */
    float *test_hidden;       /* [row][units] */
};

/* How a step is cut into tasks, and their order: the options of the same names. */
struct grid_tasks {
    uint32_t forward_side, update_rows;
    bool w2_first;
};

struct grid_path {
    const struct grid_kernels *kernels;
    void (*train)(epoch_work, grid_buffers, grid_tasks);
    grid_tasks tasks;
    grid_buffers buffers;
    uint32_t evaluation_rows;
};

/* Whether the job sets any that only this path has. */
bool grid_has_options(const mlpbench_job *job);
/* Unless it `trains`, it takes only the memory that predictions need. */
int grid_create(grid_path *path, const queue &on, const network &net, const mlpbench_job *job,
                bool trains);
int grid_enqueue_epoch(const grid_path &path, const queue &on, const epoch_work &work);
int grid_enqueue_predictions(const grid_path &path, const queue &on, const network &net,
                             const uint8_t *pixels, uint32_t count, uint32_t *predictions);
