/* From the hidden layer's sums to its errors, for a block of rows. Part of step.h. */
#pragma once

#include "common/softmax.h"
#include "first_layer.h"

INLINE size_t place_of_row(const struct trainer *self, size_t row, size_t slab) {
    return place_of_group(self, row / TILE, slab) + row % TILE * SLAB;
}

/* Joins all shares' sums for a row of the batch, and leaves its activations and logits. */
INLINE void second_layer_forward(const struct trainer *self, size_t row, float *hidden,
                                 float *logits) {
    size_t classes = self->job->classes;
    memcpy(logits, self->small + self->layout.b2, classes * sizeof *logits);
    for (size_t slab = 0; slab < self->slabs; slab++) {
        struct slab units = slab_load(self->small + self->layout.b1 + slab * SLAB);
        for (size_t s = 0; s < self->share_count; s++)
            slab_add(&units, self->shares[s].sums + place_of_row(self, row, slab));
        slab_gate(&units, &units);
        slab_store(hidden + slab * SLAB, &units);
        for (size_t c = 0; c < classes; c++)
            logits[c] += slab_dot(&units, self->small + c * self->units + slab * SLAB);
    }
}

/* target += the sum over k of factors[k * step] times matrix[k]. */
INLINE void add_rows(struct slab *target, const float *factors, size_t step, const float *matrix,
                     size_t stride, size_t count) {
    for (size_t k = 0; k < count; k++)
        slab_add_scaled(target, matrix + k * stride, factors[k * step]);
}

/* The share's logits hold the errors of `rows` rows, from row `first` of the batch. Writes their
 * hidden errors, and adds to the share's update of the small parameters. */
INLINE void second_layer_backward(const struct trainer *self, const struct share *share,
                                  size_t first, size_t rows) {
    size_t classes = self->job->classes, units = self->units;
    for (size_t slab = 0; slab < self->slabs; slab++) {
        const float *hidden = share->hidden + slab * SLAB;
        float *update = share->small_update + slab * SLAB;
        for (size_t row = 0; row < rows; row++) {
            struct slab error = {0};
            add_rows(&error, share->logits + row * classes, 1, self->small + slab * SLAB, units,
                     classes);
            struct slab gates = slab_load(hidden + row * units);
            slab_gate(&error, &gates);
            slab_store(self->errors + place_of_row(self, first + row, slab), &error);
            slab_add(&error, update + self->layout.b1);
            slab_store(update + self->layout.b1, &error);
        }
        for (size_t c = 0; c < classes; c++) {
            struct slab sum = slab_load(update + c * units);
            add_rows(&sum, share->logits + c, classes, hidden, units, rows);
            slab_store(update + c * units, &sum);
        }
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t c = 0; c < classes; c++)
            share->small_update[self->layout.b2 + c] += share->logits[row * classes + c];
}

/* Adds all shares' updates to this member's part of the small parameters. */
INLINE void second_layer_update(const struct trainer *self, size_t member) {
    size_t slabs = self->layout.count / SLAB, members = self->share_count;
    for (size_t slab = slabs * member / members; slab < slabs * (member + 1) / members; slab++) {
        struct slab sum = {0};
        for (size_t s = 0; s < members; s++)
            slab_add(&sum, self->shares[s].small_update + slab * SLAB);
        slab_add(&sum, self->small + slab * SLAB);
        slab_store(self->small + slab * SLAB, &sum);
    }
}
