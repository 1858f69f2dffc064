/* V5: V1's loops on flat arrays, each under an OpenACC directive. A gang is a warp here, and takes
 * one output. A region has so little to do that its launch, which GCC waits for, bounds the speed.
 *
 * A region whose `if` is false runs on the host, and ignores its data clauses. */
#include "loops.h"

#include <math.h>

/* NOLINTBEGIN(misc-unused-parameters): clang does not read the directives. */

void loops_forward(const struct layer *layer, bool has_relu) {
    size_t width = layer->inputs + 1, outputs = layer->outputs;
    const double *weights = layer->weights, *input = layer->input;
    double *output = layer->output;
#pragma acc parallel loop gang num_gangs(outputs) present(weights[:1], input[:1], output[:1])
    for (size_t o = 0; o < outputs; o++) {
        double sum = 0;
#pragma acc loop vector reduction(+ : sum)
        for (size_t i = 0; i < width; i++)
            sum += weights[o * width + i] * input[i];
        output[o] = has_relu && sum < 0 ? 0 : sum;
    }
}

void loops_softmax(const struct layer *layer, uint32_t label) {
    size_t classes = layer->outputs;
    const double *logits = layer->output;
    double *error = layer->error;
#pragma acc parallel num_gangs(1) present(logits[:1], error[:1])
    {
        double largest = logits[0], sum = 0;
#pragma acc loop vector reduction(max : largest)
        for (size_t c = 0; c < classes; c++)
            largest = logits[c] > largest ? logits[c] : largest;
#pragma acc loop vector reduction(+ : sum)
        for (size_t c = 0; c < classes; c++)
            sum += exp(logits[c] - largest);
#pragma acc loop vector
        for (size_t c = 0; c < classes; c++)
            error[c] = exp(logits[c] - largest) / sum - (c == label);
        error[classes] = log(sum) + largest - logits[label];
    }
}

void loops_hidden_error(const struct layer *first, const struct layer *second, bool on_device) {
    size_t hidden = first->outputs, classes = second->outputs;
    const double *weights = second->weights, *above = second->error, *output = first->output;
    double *error = first->error;
#pragma acc parallel loop gang vector num_gangs(hidden / 32 + 1) if (on_device)                    \
    present(weights[:1], above[:1], output[:1], error[:1])
    for (size_t h = 0; h < hidden; h++) {
        double sum = 0;
#pragma acc loop seq
        for (size_t c = 0; c < classes; c++)
            sum += weights[c * (hidden + 1) + h] * above[c];
        error[h] = output[h] > 0 ? sum : 0;
    }
}

void loops_add_gradient(double *target, const struct layer *layer, double scale, bool on_device) {
    size_t width = layer->inputs + 1, outputs = layer->outputs;
    const double *input = layer->input, *error = layer->error;
#pragma acc parallel loop gang num_gangs(outputs) if (on_device)                                   \
    present(target[:1], input[:1], error[:1])
    for (size_t o = 0; o < outputs; o++) {
        double factor = scale * error[o];
#pragma acc loop vector
        for (size_t i = 0; i < width; i++)
            target[o * width + i] += factor * input[i];
    }
}

void loops_apply_update(const struct layer *layer, bool on_device) {
    size_t size = layer_size(layer);
    double *weights = layer->weights, *update = layer->update;
#pragma acc parallel loop gang vector if (on_device) present(weights[:1], update[:1])
    for (size_t i = 0; i < size; i++) {
        weights[i] += update[i];
        update[i] = 0;
    }
}

/* NOLINTEND(misc-unused-parameters) */
