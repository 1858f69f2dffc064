/* What a careful user of a library of matrix products would write. Each update is part of its
 * product, so no gradient is stored, and the pixels stay bytes until their batch is gathered. */
#include "common/dense/loops.h"
#include "common/hooks.h"
#include "common/softmax.h"
#include "common/storage/on_cpu.h"
#include "library.h"

#include <stdlib.h>

enum { LINE_BYTES = 64, EVALUATED_ROWS = 256 };

struct layer {
    struct matrix weights, bias; /* inputs x outputs, and 1 x outputs */
};

/* Each has a row for each sample. */
struct batch {
    struct matrix input, hidden, hidden_error, logits, ones;
};

struct trainer {
    const struct mlpbench_job *job;
    struct layer first, second;
    struct batch room; /* for the largest */
    struct storage pixels, activations;
};

static bool create_matrix(struct matrix *matrix, size_t rows, size_t columns, bool by_column) {
    size_t lines = rows * columns * sizeof(float) / LINE_BYTES + 1;
    *matrix =
        (struct matrix){aligned_alloc(LINE_BYTES, lines * LINE_BYTES), rows, columns, by_column};
    for (size_t i = 0; matrix->values && i < rows * columns; i++)
        matrix->values[i] = 1;
    return matrix->values != NULL;
}

int variant_create(const struct mlpbench_job *job, void **context) {
    struct trainer *self = *context = calloc(1, sizeof *self);
    size_t rows = job->batch > EVALUATED_ROWS ? job->batch : EVALUATED_ROWS;
    bool w1_by_unit = library_keeps_w1_by_unit(job);
    if (!self || !create_matrix(&self->first.weights, job->inputs, job->hidden, w1_by_unit) ||
        !create_matrix(&self->first.bias, 1, job->hidden, false) ||
        !create_matrix(&self->second.weights, job->hidden, job->classes, true) ||
        !create_matrix(&self->second.bias, 1, job->classes, false) ||
        !create_matrix(&self->room.input, rows, job->inputs, false) ||
        !create_matrix(&self->room.hidden, rows, job->hidden, false) ||
        !create_matrix(&self->room.hidden_error, rows, job->hidden, false) ||
        !create_matrix(&self->room.logits, rows, job->classes, false) ||
        !create_matrix(&self->room.ones, rows, 1, false))
        return job->services->fail("out of memory");
    self->job = job;
    job->services->report_fact("device", "cpu");
    library_start(job);
    TRY(storage_on_cpu(&self->pixels, job, STORAGE_OF_PIXELS));
    return storage_on_cpu(&self->activations, job, STORAGE_OF_ACTIVATIONS);
}

/* The harness's arrays have a row for each output, which is a column here. */
static void move_matrix(struct matrix matrix, double *theirs, bool inwards) {
    for (size_t column = 0; column < matrix.columns; column++)
        for (size_t row = 0; row < matrix.rows; row++, theirs++)
            if (inwards)
                *matrix_at(matrix, row, column) = (float)*theirs;
            else
                *theirs = *matrix_at(matrix, row, column);
}

static int move_weights(const struct trainer *self, const struct mlpbench_weights *weights,
                        bool inwards) {
    move_matrix(self->first.weights, weights->w1, inwards);
    move_matrix(self->first.bias, weights->b1, inwards);
    move_matrix(self->second.weights, weights->w2, inwards);
    move_matrix(self->second.bias, weights->b2, inwards);
    return MLPBENCH_OK;
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    return move_weights(context, weights, true);
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    return move_weights(context, weights, false);
}

/* The next batch of at most `most` rows, of the `left` that remain. */
static struct batch batch_of(const struct trainer *self, size_t most, size_t left) {
    struct batch batch = self->room;
    batch.input.rows = batch.hidden.rows = batch.hidden_error.rows = batch.logits.rows =
        batch.ones.rows = left < most ? left : most;
    return batch;
}

static void forward(const struct trainer *self, const struct batch *batch) {
    matrix_multiply(batch->hidden, batch->input, self->first.weights, 0);
    matrix_multiply(batch->hidden, batch->ones, self->first.bias, 1);
    loops_gate(batch->hidden, batch->hidden.values);
    matrix_multiply(batch->logits, batch->hidden, self->second.weights, 0);
    matrix_multiply(batch->logits, batch->ones, self->second.bias, 1);
}

/* The logits have become their errors, with the rate and the mean in them. */
static void backward(const struct trainer *self, const struct batch *batch) {
    struct matrix error = batch->logits, ones = matrix_transposed(batch->ones);
    matrix_multiply(batch->hidden_error, error, matrix_transposed(self->second.weights), 0);
    loops_gate(batch->hidden_error, batch->hidden.values);
    matrix_multiply(self->second.weights, matrix_transposed(batch->hidden), error, 1);
    matrix_multiply(self->second.bias, ones, error, 1);
    matrix_multiply(self->first.weights, matrix_transposed(batch->input), batch->hidden_error, 1);
    matrix_multiply(self->first.bias, ones, batch->hidden_error, 1);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    const struct trainer *self = context;
    const struct mlpbench_job *job = self->job;
    epoch->loss = epoch->accuracy = 0;
    for (size_t first = 0; first < count; first += job->batch) {
        struct batch batch = batch_of(self, job->batch, count - first);
        size_t rows = batch.input.rows;
        if (!storage_read(&self->pixels, (struct storage_rows){order, count, first, rows},
                          1.0F / 255, batch.input.values))
            loops_gather(batch.input, job->train_pixels, order + first, count - first);
        forward(self, &batch);
        storage_write(&self->activations, rows, batch.hidden.values);
        for (size_t row = 0; row < rows; row++)
            softmax_error(matrix_at(batch.logits, row, 0), job->classes,
                          job->train_labels[order[first + row]], (float)(-rate / (double)rows),
                          epoch);
        storage_read(&self->activations, (struct storage_rows){NULL, rows, 0, rows}, 1,
                     batch.hidden.values);
        backward(self, &batch);
    }
    epoch->loss /= count;
    epoch->accuracy /= count;
    return MLPBENCH_OK;
}

static int predict(const struct trainer *self, const uint8_t *pixels, size_t count,
                   uint32_t *predictions) {
    const struct mlpbench_job *job = self->job;
    for (size_t first = 0; first < count; first += EVALUATED_ROWS) {
        struct batch batch = batch_of(self, EVALUATED_ROWS, count - first);
        loops_gather(batch.input, pixels + first * job->inputs, NULL, 0);
        forward(self, &batch);
        for (size_t row = 0; row < batch.logits.rows; row++)
            predictions[first + row] =
                softmax_prediction(matrix_at(batch.logits, row, 0), job->classes);
    }
    return MLPBENCH_OK;
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const struct trainer *self = context;
    return predict(self, self->job->test_pixels, self->job->test_count, predictions);
}

int variant_answer(void *context, uint32_t request) {
    const struct trainer *self = context;
    const struct mlpbench_requests *requests = self->job->requests;
    return predict(self, request_pixels(self->job, request), requests->rows, requests->answers);
}

void variant_destroy(void *context) {
    struct trainer *self = context;
    const struct matrix all[] = {self->first.weights,     self->first.bias,  self->second.weights,
                                 self->second.bias,       self->room.input,  self->room.hidden,
                                 self->room.hidden_error, self->room.logits, self->room.ones};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        free(all[i].values);
    storage_free(&self->pixels);
    storage_free(&self->activations);
    free(self);
}
