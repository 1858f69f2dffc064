/* V5's host side. Each sample's input goes to the device, and what the forward pass made comes
 * back. With the backward pass on the host, all the weights also cross after every step. */
#include "common/options.h"
#include "loops.h"
#include "offload.h"

#include <openacc.h>
#include <stdlib.h>

enum { OPTION_BACKWARD };

/* A run of doubles that crosses in one copy. */
struct span {
    double *start;
    size_t count;
};

struct trainer {
    const struct mlpbench_job *job;
    bool backward_on_device;
    struct layer first, second;
    struct span all, weights, input, results;
};

static void send(struct span span) {
    acc_update_device(span.start, span.count * sizeof(double));
}

static void fetch(struct span span) {
    acc_update_self(span.start, span.count * sizeof(double));
}

/* `all` has the weights, their updates, the input, the hidden error, and then the results: the
 * hidden outputs and a 1, the logits, their errors and the loss. */
static bool lay_out(struct trainer *self) {
    const struct mlpbench_job *job = self->job;
    struct layer *first = &self->first, *second = &self->second;
    *first = (struct layer){.inputs = job->inputs, .outputs = job->hidden};
    *second = (struct layer){.inputs = job->hidden, .outputs = job->classes};
    self->weights.count = layer_size(first) + layer_size(second);
    self->input.count = first->inputs + 1;
    self->results.count = first->outputs + 2 * second->outputs + 2;
    self->all.count =
        2 * self->weights.count + self->input.count + first->outputs + self->results.count;
    self->all.start = calloc(self->all.count, sizeof(double));
    if (!self->all.start)
        return false;
    first->weights = self->weights.start = self->all.start;
    second->weights = first->weights + layer_size(first);
    first->update = first->weights + self->weights.count;
    second->update = second->weights + self->weights.count;
    first->input = self->input.start = first->update + self->weights.count;
    first->error = first->input + self->input.count;
    first->output = second->input = self->results.start = first->error + first->outputs;
    second->output = second->input + second->inputs + 1;
    second->error = second->output + second->outputs;
    first->input[first->inputs] = second->input[second->inputs] = 1;
    return true;
}

int variant_create(const struct mlpbench_job *job, void **context) {
    TRY(offload_open(job->services));
    struct trainer *self = *context = calloc(1, sizeof *self);
    if (!self)
        return job->services->fail("out of host memory");
    self->job = job;
    self->backward_on_device = option_is(job, OPTION_BACKWARD, "device");
    if (!lay_out(self))
        return job->services->fail("out of host memory");
    acc_copyin(self->all.start, self->all.count * sizeof(double));
    job->services->report_fact("forward_on", "gpu");
    job->services->report_fact("backward_on", self->backward_on_device ? "gpu" : "cpu");
    job->services->report_metric("peak_device_bytes", (double)(self->all.count * sizeof(double)));
    return MLPBENCH_OK;
}

static void set_layer(const struct layer *layer, const double *matrix, const double *bias) {
    for (size_t o = 0; o < layer->outputs; o++) {
        double *row = layer->weights + o * (layer->inputs + 1);
        memcpy(row, matrix + o * layer->inputs, layer->inputs * sizeof *row);
        row[layer->inputs] = bias[o];
    }
}

static void get_layer(const struct layer *layer, double *matrix, double *bias) {
    for (size_t o = 0; o < layer->outputs; o++) {
        const double *row = layer->weights + o * (layer->inputs + 1);
        memcpy(matrix + o * layer->inputs, row, layer->inputs * sizeof *row);
        bias[o] = row[layer->inputs];
    }
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    const struct trainer *self = context;
    set_layer(&self->first, weights->w1, weights->b1);
    set_layer(&self->second, weights->w2, weights->b2);
    send(self->weights);
    return MLPBENCH_OK;
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    const struct trainer *self = context;
    fetch(self->weights);
    get_layer(&self->first, weights->w1, weights->b1);
    get_layer(&self->second, weights->w2, weights->b2);
    return MLPBENCH_OK;
}

static void forward(const struct trainer *self, const uint8_t *pixels) {
    for (size_t i = 0; i < self->first.inputs; i++)
        self->first.input[i] = (double)pixels[i] / 255;
    send(self->input);
    loops_forward(&self->first, true);
    loops_forward(&self->second, false);
}

/* Fetches the results, and returns the class with the largest logit. */
static uint32_t fetch_prediction(const struct trainer *self) {
    fetch(self->results);
    uint32_t best = 0;
    for (uint32_t c = 1; c < self->second.outputs; c++)
        best = self->second.output[c] > self->second.output[best] ? c : best;
    return best;
}

static void train_batch(const struct trainer *self, const uint32_t *rows, size_t count, double rate,
                        struct mlpbench_epoch *sums) {
    const struct mlpbench_job *job = self->job;
    const struct layer *first = &self->first, *second = &self->second;
    double scale = -rate / (double)count;
    bool on_device = self->backward_on_device;
    bool alone = count == 1; /* then no later sample needs the old weights */
    for (size_t k = 0; k < count; k++) {
        uint32_t label = job->train_labels[rows[k]];
        forward(self, job->train_pixels + (size_t)rows[k] * job->inputs);
        loops_softmax(second, label);
        sums->accuracy += fetch_prediction(self) == label;
        sums->loss += second->error[second->outputs];
        loops_hidden_error(first, second, on_device);
        loops_add_gradient(alone ? first->weights : first->update, first, scale, on_device);
        loops_add_gradient(alone ? second->weights : second->update, second, scale, on_device);
    }
    if (!alone) {
        loops_apply_update(first, on_device);
        loops_apply_update(second, on_device);
    }
    if (!on_device)
        send(self->weights);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    const struct trainer *self = context;
    uint32_t batch = self->job->batch;
    epoch->loss = epoch->accuracy = 0;
    for (uint32_t first = 0; first < count; first += batch)
        train_batch(self, order + first, count - first < batch ? count - first : batch, rate,
                    epoch);
    epoch->loss /= count;
    epoch->accuracy /= count;
    return MLPBENCH_OK;
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const struct trainer *self = context;
    const struct mlpbench_job *job = self->job;
    for (size_t row = 0; row < job->test_count; row++) {
        forward(self, job->test_pixels + row * job->inputs);
        predictions[row] = fetch_prediction(self);
    }
    return MLPBENCH_OK;
}

void variant_destroy(void *context) {
    struct trainer *self = context;
    if (self->all.start)
        acc_delete(self->all.start, self->all.count * sizeof(double));
    free(self->all.start);
    free(self);
}
