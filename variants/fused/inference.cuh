/* Predictions, for the test images and for requests. */
#pragma once

#include "problem.cuh"

/* A network as its products take it. Both are arrays of operands, middle swapped. */
struct served_network {
    network net;
    uint4 *w1;                /* [128 units][chunk][unit tile], of [unit][input] times W1_GAIN */
    uint4 *w2;                /* [class tile][unit tile], of [class][unit] */
    size_t w1_shared_vectors; /* all of W1's if they fit in a block's shared memory, or else 0 */
};

/* Arrays of the same number of images: as slabs on the device, or else as rows on the host. */
struct image_sets {
    const uint4 *slabs;            /* [set][row tile][slab] */
    const uint8_t *rows, *on_host; /* as the device addresses them, and as the host does */
    uint32_t count;                /* in each */
};

/* In pinned host memory. Each line has the number of the ring in its last word, and the host writes
 * a line at once. The first has the set. A request that fits in the others comes with the ring,
 * which saves a crossing of the bus. Reads of one line take turns at the bus, so only the first
 * block watches it, and passes it on to the others. */
enum { BELL_LINES = 256, LINE_WORDS = 3 };

struct doorbell {
    uint4 *lines, *passed_on;
    uint32_t count; /* of those in use */
};

struct resident_work {
    served_network served;
    image_sets images;
    uint32_t *answers;
    doorbell bell;
    uint4 *scratch; /* for each block, if its shared memory has no room for a tile of rows */
};

struct inference {
    const struct inference_kernels *kernels;
    resident_work work;
    size_t shared_bytes;
    uint32_t resident_blocks; /* 0 if each request is a launch */
    uint32_t rings;
    uint32_t *answers_on_host;
};

/* For the job's requests, or else for its test images. */
int inference_create(inference *made, const queue &on, const network &net, const mlpbench_job *job);
/* After the weights have changed. */
int inference_start(inference *self, const queue &on);
/* It returns when answers_on_host has the classes of that set. */
int inference_answer(inference *self, const queue &on, uint32_t set);
int inference_stop(inference *self, const queue &on);
