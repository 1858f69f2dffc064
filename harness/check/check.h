/* The check before the clock: a few steps at a high rate, whose weight updates are compared with
 * the fp64 reference's. docs/design/checks.md gives the reasons for its numbers. */
#pragma once

#include "workload/workload.h"

/* Independent checks of one workload. Rounding that flips a ReLU fails one now and then; a fault
 * fails them all. */
enum { CHECK_DRAWS = 3 };

struct check {
    struct workload workload;
    uint32_t calls, count; /* `calls` calls of train_epoch, with `count` rows each */
    uint32_t *order;       /* [calls][count] */
    double rate;
    struct weights start, expected;
    /* Of references with fp32 operands, with bf16 operands, and with weights one step stale. */
    double fp32_error, bf16_error, stale_error;
    struct random orders; /* each call's rows are the first of a shuffle by this */
};

struct check_outcome {
    bool passed;
    bool conclusive; /* no rounding can explain the failure, so another draw would be no help */
    bool is_slight;  /* the failure is no larger than one flipped ReLU can make it in fp32 */
    double error, bound;
    unsigned differing;      /* a bit for each tensor that fails */
    uint32_t seen_precision; /* the finest whose rounding explains the error, or 0 */
    double shrinkage;        /* the share by which the update falls short along the reference's */
    char reason[256];
};

/* The same workload and `draw` always give the same check. Release with check_free(). */
void check_draw(struct check *check, const struct workload *workload, unsigned draw);

/* The steps alone of a check like `base`, for one of many models. Each has its own weights and
 * rows, and none has the first one's rate. */
void check_draw_for_model(struct check *check, const struct check *base, size_t model,
                          unsigned draw);

/* As check_draw(), for the steps that it already has: its workload, counts, order, rate and start.
 */
void check_complete(struct check *check);

void check_free(struct check *check);

/* Whether the draw separates rounding from stale weights by the intended margin. On a tiny dataset
 * none may, and the best one found is used with wider bounds. */
bool check_is_sharp(const struct check *check);

/* W1, b1, W2 and b2, in the order of their values. */
enum { CHECK_TENSORS = 4, CHECK_ALL_TENSORS = (1 << CHECK_TENSORS) - 1 };

/* "W1, b1 and W2", for a bit for each. Interned. */
const char *check_name_tensors(unsigned tensors);

/* The largest, over those tensors, of the relative error of the update. */
double check_error(const struct check *check, const struct weights *got, unsigned tensors);

/* How many times the reference's update the one in `got` is, along it, in those tensors. */
double check_factor(const struct check *check, const struct weights *got, unsigned tensors);

struct check_outcome check_judge(const struct check *check, const struct weights *got,
                                 uint32_t precision);
