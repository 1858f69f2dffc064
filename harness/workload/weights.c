#include "workload/weights.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t weights_count(struct shape shape) {
    return shape.hidden * (shape.inputs + 1) + shape.classes * (shape.hidden + 1);
}

struct weights weights_view(struct shape shape, double *values) {
    struct weights weights = {.shape = shape, .count = weights_count(shape), .w1 = values};
    weights.b1 = weights.w1 + shape.hidden * shape.inputs;
    weights.w2 = weights.b1 + shape.hidden;
    weights.b2 = weights.w2 + shape.classes * shape.hidden;
    return weights;
}

struct weights weights_create(struct shape shape) {
    return weights_view(shape, memory_zeroed(weights_count(shape), sizeof(double)));
}

struct weights weights_clone(const struct weights *weights) {
    struct weights clone = weights_create(weights->shape);
    weights_copy(&clone, weights);
    return clone;
}

void weights_free(struct weights *weights) {
    free(weights->w1);
    *weights = (struct weights){0};
}

void weights_copy(struct weights *to, const struct weights *from) {
    memcpy(to->w1, from->w1, from->count * sizeof(double));
}

static void draw_layer(double *matrix, double *bias, size_t rows, size_t columns,
                       struct random *random) {
    double limit = sqrt(6.0 / (double)(rows + columns));
    for (size_t i = 0; i < rows * columns; i++)
        matrix[i] = (float)(random_signed(random) * limit);
    memset(bias, 0, rows * sizeof *bias);
}

void weights_add(struct weights *to, const struct weights *other, double factor) {
    for (size_t i = 0; i < to->count; i++)
        to->w1[i] += factor * other->w1[i];
}

void weights_draw(struct weights *weights, struct random *random) {
    struct shape shape = weights->shape;
    draw_layer(weights->w1, weights->b1, shape.hidden, shape.inputs, random);
    draw_layer(weights->w2, weights->b2, shape.classes, shape.hidden, random);
}

bool weights_are_finite(const struct weights *weights) {
    for (size_t i = 0; i < weights->count; i++)
        if (!isfinite(weights->w1[i]))
            return false;
    return true;
}

double weights_distance(const struct weights *a, const struct weights *b) {
    double squares = 0;
    for (size_t i = 0; i < a->count; i++)
        squares += (a->w1[i] - b->w1[i]) * (a->w1[i] - b->w1[i]);
    return sqrt(squares);
}
