#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The pointers are the default device's. Activations have a row for each sample of a batch. */
struct network {
    size_t inputs, hidden, classes;
    float *w1; /* [inputs + 1][hidden]; the last row is the bias */
    float *w2; /* [classes][hidden + 1]; a row ends in its bias */
    float *activations, *hidden_errors, *logits, *errors;
    double *tallies; /* for each row of a batch, its loss and its hits, summed over the epoch */
};

/* Rows of a dataset that is on the device. With no order they are its first ones. */
struct batch {
    const uint8_t *pixels;
    const uint32_t *labels, *order;
    uint32_t *predictions;
    size_t rows;
};

/* Whether a region runs anywhere but on the host. */
bool regions_are_offloaded(void);

/* Forward, and back as far as each layer's errors, which have `scale` in them. */
void regions_find_errors(struct network network, struct batch batch, float scale);
void regions_update(struct network network, struct batch batch);
void regions_predict(struct network network, struct batch batch);
