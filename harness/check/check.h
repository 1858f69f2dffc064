/* The check before the clock: a few steps at a high rate, whose weight updates are compared with
 * the fp64 reference's. docs/checks.md gives the reasons for its numbers. */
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
    double rounded_error; /* of a reference with bf16 operands */
    double stale_error;   /* of a reference with weights one step stale */
};

struct check_outcome {
    bool passed;
    bool conclusive; /* no rounding can explain the failure, so another draw would be no help */
    double error, bound;
    char reason[256];
};

/* The same workload and `draw` always give the same check. Release with check_free(). */
void check_draw(struct check *check, const struct workload *workload, unsigned draw);
void check_free(struct check *check);

/* Whether the draw separates rounding from stale weights by the intended margin. On a tiny dataset
 * none may, and the best one found is used with wider bounds. */
bool check_is_sharp(const struct check *check);

/* The largest, over W1, b1, W2 and b2, of the relative error of the update. */
double check_error(const struct check *check, const struct weights *got);

struct check_outcome check_judge(const struct check *check, const struct weights *got,
                                 uint32_t precision);
