/* The products are those of the variant openblas, but that each update is stored, since it has to
 * be summed over the ranks. Softmax always runs on the host: the logits are few, and the update
 * passes through the host anyway. */
#include "replica.h"

#include "common/hooks.h"
#include "common/softmax.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64, EVALUATED_ROWS = 256 };

struct layer {
    struct matrix weights, bias; /* inputs x outputs, and 1 x outputs */
};

/* Each has a row for each sample. */
struct batch {
    struct matrix input, hidden, hidden_error, logits, ones;
};

static int create_buffer(const struct replica *replica, struct buffer *buffer, size_t count) {
    size_t lines = count * sizeof(float) / LINE_BYTES + 1;
    buffer->host = aligned_alloc(LINE_BYTES, lines * LINE_BYTES);
    if (!buffer->host)
        return replica->job->services->fail("out of memory");
    for (size_t i = 0; i < count; i++)
        buffer->host[i] = 1;
    return replica->engine->make_twin(buffer->host, count * sizeof(float), (void **)&buffer->twin);
}

static int create_data(struct replica *replica) {
    const struct mlpbench_job *job = replica->job;
    const struct engine *engine = replica->engine;
    replica->order = calloc(job->train_count, sizeof *replica->order);
    if (!replica->order)
        return job->services->fail("out of memory");
    TRY(engine->make_twin(replica->order, job->train_count * sizeof *replica->order,
                          (void **)&replica->order_twin));
    TRY(engine->make_twin(job->train_pixels, (size_t)job->train_count * job->inputs,
                          (void **)&replica->train_pixels));
    if (job->test_count > 0)
        TRY(engine->make_twin(job->test_pixels, (size_t)job->test_count * job->inputs,
                              (void **)&replica->test_pixels));
    return engine->wait();
}

int replica_create(struct replica *replica) {
    const struct mlpbench_job *job = replica->job;
    size_t rows = (job->batch + job->ranks - 1) / job->ranks;
    replica->most_rows = rows = rows > EVALUATED_ROWS ? rows : EVALUATED_ROWS;
    replica->first_count = ((size_t)job->inputs + 1) * job->hidden;
    replica->count = replica->first_count + ((size_t)job->hidden + 1) * job->classes;
    TRY(create_buffer(replica, &replica->weights, replica->count));
    TRY(create_buffer(replica, &replica->update, replica->count));
    TRY(create_buffer(replica, &replica->input, rows * job->inputs));
    TRY(create_buffer(replica, &replica->hidden, rows * job->hidden));
    TRY(create_buffer(replica, &replica->hidden_error, rows * job->hidden));
    TRY(create_buffer(replica, &replica->logits, rows * job->classes));
    TRY(create_buffer(replica, &replica->ones, rows));
    return create_data(replica);
}

void replica_free(struct replica *replica) {
    const struct buffer all[] = {replica->weights,     replica->update, replica->input,
                                 replica->hidden,      replica->logits, replica->ones,
                                 replica->hidden_error};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        free(all[i].host);
    free(replica->order);
}

static void send(const struct replica *replica, struct buffer buffer, size_t count) {
    replica->engine->copy(buffer.twin, buffer.host, count * sizeof(float));
}

static void fetch(const struct replica *replica, struct buffer buffer, size_t first, size_t end) {
    replica->engine->copy(buffer.host + first, buffer.twin + first, (end - first) * sizeof(float));
}

void replica_send_weights(const struct replica *replica) {
    send(replica, replica->weights, replica->count);
}

void replica_send_order(const struct replica *replica, size_t count) {
    replica->engine->copy(replica->order_twin, replica->order, count * sizeof *replica->order);
}

void replica_fetch_weights(const struct replica *replica) {
    fetch(replica, replica->weights, 0, replica->count);
}

static struct layer layer_at(float *values, size_t inputs, size_t outputs) {
    return (struct layer){{values, inputs, outputs, true},
                          {values + inputs * outputs, 1, outputs, false}};
}

static struct layer first_of(const struct replica *replica, struct buffer buffer) {
    return layer_at(buffer.twin, replica->job->inputs, replica->job->hidden);
}

static struct layer second_of(const struct replica *replica, struct buffer buffer) {
    return layer_at(buffer.twin + replica->first_count, replica->job->hidden,
                    replica->job->classes);
}

static struct batch batch_of(const struct replica *replica, size_t rows) {
    const struct mlpbench_job *job = replica->job;
    return (struct batch){{replica->input.twin, rows, job->inputs, false},
                          {replica->hidden.twin, rows, job->hidden, false},
                          {replica->hidden_error.twin, rows, job->hidden, false},
                          {replica->logits.twin, rows, job->classes, false},
                          {replica->ones.twin, rows, 1, false}};
}

/* Leaves the logits on the host. */
static void forward(const struct replica *replica, const struct batch *batch) {
    const struct engine *engine = replica->engine;
    struct layer first = first_of(replica, replica->weights);
    struct layer second = second_of(replica, replica->weights);
    engine->multiply(batch->hidden, batch->input, first.weights, 0);
    engine->multiply(batch->hidden, batch->ones, first.bias, 1);
    engine->gate(batch->hidden, batch->hidden.values);
    engine->multiply(batch->logits, batch->hidden, second.weights, 0);
    engine->multiply(batch->logits, batch->ones, second.bias, 1);
    fetch(replica, replica->logits, 0, batch->logits.rows * batch->logits.columns);
}

static void store_update(const struct replica *replica, struct layer update, struct matrix input,
                         struct matrix error) {
    struct matrix ones = batch_of(replica, input.rows).ones;
    replica->engine->multiply(update.weights, matrix_transposed(input), error, 0);
    replica->engine->multiply(update.bias, matrix_transposed(ones), error, 0);
}

void replica_second_layer(const struct replica *replica, struct share share, float scale,
                          struct mlpbench_epoch *sums) {
    const struct mlpbench_job *job = replica->job;
    struct batch batch = batch_of(replica, share.rows);
    if (share.rows == 0) {
        memset(replica->update.host, 0, replica->count * sizeof(float));
        return;
    }
    replica->engine->gather(batch.input, replica->train_pixels, replica->order_twin + share.first,
                            share.rows);
    forward(replica, &batch);
    for (size_t row = 0; row < share.rows; row++)
        softmax_error(replica->logits.host + row * job->classes, job->classes,
                      job->train_labels[replica->order[share.first + row]], scale, sums);
    send(replica, replica->logits, share.rows * job->classes);
    store_update(replica, second_of(replica, replica->update), batch.hidden, batch.logits);
    fetch(replica, replica->update, replica->first_count, replica->count);
}

void replica_start_first_layer(const struct replica *replica, struct share share) {
    struct batch batch = batch_of(replica, share.rows);
    if (share.rows == 0)
        return;
    replica->engine->multiply(batch.hidden_error, batch.logits,
                              matrix_transposed(second_of(replica, replica->weights).weights), 0);
    replica->engine->gate(batch.hidden_error, batch.hidden.values);
}

void replica_finish_first_layer(const struct replica *replica, struct share share) {
    struct batch batch = batch_of(replica, share.rows);
    if (share.rows == 0)
        return;
    store_update(replica, first_of(replica, replica->update), batch.input, batch.hidden_error);
    fetch(replica, replica->update, 0, replica->first_count);
}

void replica_apply_update(const struct replica *replica) {
    send(replica, replica->update, replica->count);
    replica->engine->add(replica->weights.twin, replica->update.twin, replica->count);
}

void replica_predict(const struct replica *replica, uint32_t *predictions) {
    const struct mlpbench_job *job = replica->job;
    for (size_t first = 0; first < job->test_count; first += EVALUATED_ROWS) {
        size_t left = job->test_count - first;
        struct batch batch = batch_of(replica, left < EVALUATED_ROWS ? left : EVALUATED_ROWS);
        replica->engine->gather(batch.input, replica->test_pixels + first * job->inputs, NULL, 0);
        forward(replica, &batch);
        for (size_t row = 0; row < batch.logits.rows; row++)
            predictions[first + row] =
                softmax_prediction(replica->logits.host + row * job->classes, job->classes);
    }
}
