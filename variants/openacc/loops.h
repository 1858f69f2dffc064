#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every array is on the host and on the device, and the caller keeps the two in step. */
struct layer {
    size_t inputs, outputs;
    double *weights; /* [outputs][inputs + 1]; a row ends in its bias */
    double *update;  /* the same, summed over a batch */
    double *input;   /* ends in a 1 */
    double *output, *error;
};

static inline size_t layer_size(const struct layer *layer) {
    return layer->outputs * (layer->inputs + 1);
}

/* These two always run on the device. */
void loops_forward(const struct layer *layer, bool has_relu);
/* Fills in the layer's error from its logits, and writes the loss just after that. */
void loops_softmax(const struct layer *layer, uint32_t label);

/* These run where they are told to. */
void loops_hidden_error(const struct layer *first, const struct layer *second, bool on_device);
void loops_add_gradient(double *target, const struct layer *layer, double scale, bool on_device);
void loops_apply_update(const struct layer *layer, bool on_device);
