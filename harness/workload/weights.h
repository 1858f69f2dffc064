#pragma once

#include "base/random.h"

#include <stdbool.h>
#include <stddef.h>

struct shape {
    size_t inputs, hidden, classes;
};

/* One block of `count` values that starts at w1, in the layout of struct mlpbench_weights. */
struct weights {
    struct shape shape;
    size_t count;
    double *w1, *b1, *w2, *b2;
};

size_t weights_count(struct shape shape);

/* Over a block that the caller owns. */
struct weights weights_view(struct shape shape, double *values);

/* All zero, or a copy. Release with weights_free(). */
struct weights weights_create(struct shape shape);
struct weights weights_clone(const struct weights *weights);
void weights_free(struct weights *weights);

void weights_copy(struct weights *to, const struct weights *from);

void weights_add(struct weights *to, const struct weights *other, double factor);

/* The workload's initial weights. */
void weights_draw(struct weights *weights, struct random *random);

bool weights_are_finite(const struct weights *weights);

/* Euclidean, over all four arrays. */
double weights_distance(const struct weights *a, const struct weights *b);
