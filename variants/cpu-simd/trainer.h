/* The data of cpu-simd. step.h has the method.
 *
 * Hidden units are taken a slab at a time: as many as fill SLAB_VECTORS registers, of which the
 * usual 8 are enough sums in flight to cover a multiply-add's latency on two ports. They are padded
 * to whole slabs with units whose weights are, and stay, zero. */
#pragma once

#include "common/hooks.h"
#include "team.h"

#include <stdbool.h>

#ifndef SLAB_VECTORS /* variant.mk sets the other widths */
#define SLAB_VECTORS 8
#endif

enum { TILE = 64 }; /* the bits of a mask */

/* The values of the option `schedule`. */
enum schedule { BY_ROWS, BY_UNITS, OVERLAP_SLABS, OVERLAP_TILES, SCHEDULES };

/* TILE inputs of a group of TILE rows of the batch, with masks of the pixels that are not zero. */
struct tile {
    alignas(TEAM_LINE_BYTES) uint8_t pixels[TILE][TILE]; /* [row][input] */
    uint64_t inputs_of_row[TILE], rows_of_input[TILE];
};

/* Where the small parameters lie in an array of `count` floats. W2[classes][units] comes first. */
struct small_layout {
    size_t b1, b2, count;
};

/* What one thread owns. */
struct share {
    alignas(TEAM_LINE_BYTES) size_t first_input;
    size_t inputs, tile_count;
    float *w1;          /* [slab][tile][input][unit] */
    struct tile *tiles; /* [group][tile], and as many again if batches overlap */
    float *sums;        /* [group][slab][row][unit]: its inputs' part of the hidden layer */

    float *hidden, *logits; /* [block_rows][units], [block_rows][classes] */
    float *small_update;    /* from its rows of the batch */
    struct mlpbench_epoch totals;
};

struct trainer {
    const struct mlpbench_job *job;
    const struct kernels *kernels;
    size_t slabs, units; /* units = slabs * kernels->slab_units */
    size_t groups;       /* that there is room for */
    size_t block_rows;   /* that go through the second layer together */
    enum schedule schedule;
    struct small_layout layout;
    float *small;  /* W2, b1 and b2 */
    float *errors; /* the hidden layer's, with the rate and the mean in them; laid out like sums */
    float input_of[UINT8_MAX + 1]; /* pixel / 255 */
    size_t share_count;
    struct share *shares;
    struct crew *crew; /* NULL unless the job has models to train together */
};

/* Zeroed, and on cache lines of its own. Release with free(). */
void *trainer_allocate(size_t count, size_t size);

/* Sets self->crew, even if it goes on to fail. `crew` may be NULL. */
int crew_create(struct trainer *self);
void crew_destroy(struct crew *crew);

/* One pass over `count` rows: training in `order`, or else predicting in turn. */
struct pass {
    const struct trainer *trainer;
    const uint8_t *pixels;
    size_t count, batch;
    const uint32_t *order;
    double rate;
    uint32_t *predictions;
};

/* step.h for one instruction set and width of slab. */
struct kernels {
    const char *name;
    size_t slab_vectors, slab_units;
    bool (*can_run)(void);
    void (*run_pass)(struct team *team, size_t member, const void *pass);
};

#define KERNELS(isa, vectors) KERNELS_PASTED(isa, vectors)
#define KERNELS_PASTED(isa, vectors) kernels_##isa##_##vectors
#define EACH_WIDTH(apply, isa) apply(isa, 4), apply(isa, 6), apply(isa, 8), apply(isa, 12)

extern const struct kernels EACH_WIDTH(KERNELS, avx512), EACH_WIDTH(KERNELS, avx2),
    EACH_WIDTH(KERNELS, portable);
