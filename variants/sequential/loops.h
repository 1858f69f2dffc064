/* V1: nested loops, one sample at a time, with no library and no vectorisation by hand.
 *
 * Weights are kept [input][output], so that each inner loop walks memory in order and carries no
 * sum from one turn to the next. Zero pixels cost as much as any others.
 *
 * Included once for each precision, with `real` and LOOPS defined. */
#include "sequential.h"

#include <stdbool.h>
#include <string.h>
#include <tgmath.h>

struct layer {
    size_t inputs, outputs;
    real *weights; /* [inputs + 1][outputs]; the last row is the biases */
    real *update;  /* the same, summed over a batch */
    real *output, *error;
};

struct network {
    real *input;
    struct layer first, second;
};

static size_t layer_values(size_t inputs, size_t outputs) {
    return 2 * (inputs + 2) * outputs;
}

static size_t bytes(const struct mlpbench_job *job) {
    return sizeof(real) * (job->inputs + layer_values(job->inputs, job->hidden) +
                           layer_values(job->hidden, job->classes));
}

static struct layer layer_at(real *values, size_t inputs, size_t outputs) {
    size_t size = (inputs + 1) * outputs;
    return (struct layer){inputs,        outputs,           values,
                          values + size, values + 2 * size, values + 2 * size + outputs};
}

static struct network network_of(const struct sequential *self) {
    const struct mlpbench_job *job = self->job;
    real *first = self->values, *second = first + layer_values(job->inputs, job->hidden);
    return (struct network){second + layer_values(job->hidden, job->classes),
                            layer_at(first, job->inputs, job->hidden),
                            layer_at(second, job->hidden, job->classes)};
}

static void set_layer(const struct layer *layer, const double *matrix, const double *bias) {
    for (size_t o = 0; o < layer->outputs; o++) {
        for (size_t i = 0; i < layer->inputs; i++)
            layer->weights[i * layer->outputs + o] = (real)matrix[o * layer->inputs + i];
        layer->weights[layer->inputs * layer->outputs + o] = (real)bias[o];
    }
}

static void get_layer(const struct layer *layer, double *matrix, double *bias) {
    for (size_t o = 0; o < layer->outputs; o++) {
        for (size_t i = 0; i < layer->inputs; i++)
            matrix[o * layer->inputs + i] = layer->weights[i * layer->outputs + o];
        bias[o] = layer->weights[layer->inputs * layer->outputs + o];
    }
}

static void set_weights(const struct sequential *self, const struct mlpbench_weights *weights) {
    struct network network = network_of(self);
    set_layer(&network.first, weights->w1, weights->b1);
    set_layer(&network.second, weights->w2, weights->b2);
}

static void get_weights(const struct sequential *self, struct mlpbench_weights *weights) {
    struct network network = network_of(self);
    get_layer(&network.first, weights->w1, weights->b1);
    get_layer(&network.second, weights->w2, weights->b2);
}

static void add_scaled(real *restrict sum, const real *restrict row, real factor, size_t count) {
    for (size_t i = 0; i < count; i++)
        sum[i] += factor * row[i];
}

static void apply_layer(const struct layer *layer, const real *input) {
    size_t outputs = layer->outputs;
    memcpy(layer->output, layer->weights + layer->inputs * outputs, outputs * sizeof(real));
    for (size_t i = 0; i < layer->inputs; i++)
        add_scaled(layer->output, layer->weights + i * outputs, input[i], outputs);
}

/* Leaves the logits in the second layer's output, and returns the class with the largest. */
static uint32_t forward(const struct network *network, const uint8_t *pixels) {
    real *hidden = network->first.output, *logits = network->second.output;
    for (size_t i = 0; i < network->first.inputs; i++)
        network->input[i] = (real)pixels[i] / 255;
    apply_layer(&network->first, network->input);
    for (size_t h = 0; h < network->first.outputs; h++)
        hidden[h] = hidden[h] < 0 ? 0 : hidden[h];
    apply_layer(&network->second, hidden);
    uint32_t best = 0;
    for (uint32_t c = 1; c < network->second.outputs; c++)
        best = logits[c] > logits[best] ? c : best;
    return best;
}

/* Fills in both layers' errors, and returns the loss. */
static real backward(const struct network *network, uint32_t best, uint32_t label) {
    const struct layer *first = &network->first, *second = &network->second;
    real sum = 0, largest = second->output[best];
    for (size_t c = 0; c < second->outputs; c++) {
        second->error[c] = exp(second->output[c] - largest);
        sum += second->error[c];
    }
    for (size_t c = 0; c < second->outputs; c++)
        second->error[c] = second->error[c] / sum - (real)(c == label);
    for (size_t h = 0; h < first->outputs; h++) {
        real error = 0;
        for (size_t c = 0; c < second->outputs; c++)
            error += second->weights[h * second->outputs + c] * second->error[c];
        first->error[h] = first->output[h] > 0 ? error : 0;
    }
    return log(sum) + largest - second->output[label];
}

static void add_gradient(real *target, const struct layer *layer, const real *input, real scale) {
    for (size_t i = 0; i <= layer->inputs; i++)
        add_scaled(target + i * layer->outputs, layer->error,
                   i < layer->inputs ? scale * input[i] : scale, layer->outputs);
}

static void apply_update(const struct layer *layer) {
    size_t size = (layer->inputs + 1) * layer->outputs;
    add_scaled(layer->weights, layer->update, 1, size);
    memset(layer->update, 0, size * sizeof(real));
}

static void train_batch(const struct sequential *self, const uint32_t *rows, size_t count,
                        double rate, struct mlpbench_epoch *sums) {
    const struct mlpbench_job *job = self->job;
    struct network network = network_of(self);
    const struct layer *first = &network.first, *second = &network.second;
    real scale = (real)(-rate / (double)count);
    bool alone = count == 1; /* then no later sample needs the old weights */
    for (size_t k = 0; k < count; k++) {
        uint32_t label = job->train_labels[rows[k]];
        uint32_t best = forward(&network, job->train_pixels + (size_t)rows[k] * job->inputs);
        sums->loss += backward(&network, best, label);
        sums->accuracy += best == label;
        add_gradient(alone ? first->weights : first->update, first, network.input, scale);
        add_gradient(alone ? second->weights : second->update, second, first->output, scale);
    }
    if (!alone) {
        apply_update(first);
        apply_update(second);
    }
}

static uint32_t predict(const struct sequential *self, const uint8_t *pixels) {
    struct network network = network_of(self);
    return forward(&network, pixels);
}

const struct loops LOOPS = {bytes, set_weights, get_weights, train_batch, predict};
