/* A pass over the data, as one thread of the team makes it.
 *
 * Each thread owns a range of the inputs and their weights, which therefore never leave its cache.
 * A step has three parts, with a barrier after the first two:
 *
 *   1. by inputs: its part of the hidden layer's sums, for the whole batch;
 *   2. by rows: join the parts, then the second layer, the loss and the hidden errors;
 *   3. by inputs: update its weights from all the errors.
 *
 * No sum's order depends on timing, so a given number of threads always gives the same weights.
 *
 * Included once for each SLAB_VECTORS of each instruction set, which defines TARGET, `vector`,
 * VECTOR_REGISTERS, KEEP_IN_REGISTER(), multiply_add() and mask_of_nonzero(). */
#pragma once

#include "schedule.h"
#include "second_layer.h"

/* The rows `from` to `to` of a batch that starts at `first` in the order. */
INLINE void learn_from_rows(const struct pass *pass, struct share *share, size_t first, size_t from,
                            size_t to, float scale) {
    const struct trainer *self = pass->trainer;
    size_t classes = self->job->classes;
    memset(share->small_update, 0, self->layout.count * sizeof(float));
    for (size_t block = from; block < to; block += self->block_rows) {
        size_t rows = to - block < self->block_rows ? to - block : self->block_rows;
        const uint32_t *order = pass->order + first + block;
        for (size_t row = 0; row < rows; row++) {
            __builtin_prefetch(self->job->train_labels + order[row]);
            second_layer_forward(self, block + row, share->hidden + row * self->units,
                                 share->logits + row * classes);
        }
        for (size_t row = 0; row < rows; row++)
            softmax_error(share->logits + row * classes, classes,
                          self->job->train_labels[order[row]], scale, &share->totals);
        second_layer_backward(self, share, block, rows);
    }
}

INLINE void predict_rows(const struct pass *pass, const struct share *share, size_t first,
                         size_t from, size_t to) {
    for (size_t row = from; row < to; row++) {
        second_layer_forward(pass->trainer, row, share->hidden, share->logits);
        pass->predictions[first + row] =
            softmax_prediction(share->logits, pass->trainer->job->classes);
    }
}

TARGET static void run_pass(struct team *team, size_t member, const void *task) {
    const struct pass *pass = task;
    const struct trainer *self = pass->trainer;
    struct share own = self->shares[member]; /* a copy, since the others keep reading that one */
    own.totals = (struct mlpbench_epoch){0};
    struct batch done = {0};
    for (size_t first = 0;; first += done.rows) {
        struct batch batch = schedule_advance(pass, &own, &done, first);
        if (batch.rows == 0)
            break;
        size_t from = batch.rows * member / team->size, to = batch.rows * (member + 1) / team->size;
        team_wait(team);
        if (pass->order)
            learn_from_rows(pass, &own, first, from, to, (float)(-pass->rate / (double)batch.rows));
        else
            predict_rows(pass, &own, first, from, to);
        team_wait(team);
        done = batch;
        if (pass->order)
            second_layer_update(self, member);
        else
            done.groups = 0; /* there is nothing to update */
    }
    self->shares[member].totals = own.totals;
}
