#include "workload/network.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Built with -ffp-contract=off, so both clones give the same bits. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

struct network {
    struct weights now;    /* w1 is [inputs][hidden] here */
    struct weights before; /* NETWORK_STALE only */
    size_t batch;
    double operand_split, weight_split; /* for narrow(); 1 changes nothing */
    double *hidden, *hidden_error;      /* [batch][hidden] */
    double *output;                     /* [batch][classes]: logits, then their error */
    size_t lit_count;                   /* the pixels of one image that are not zero */
    uint32_t *lit;
    double *lit_value;
};

/* Veltkamp's splitting: with split = 2^(53 - p) + 1, this rounds to p significant bits. */
static inline double narrow(double value, double split) {
    double scaled = value * split;
    return scaled - (scaled - value);
}

static double split_for(int bits) {
    return ldexp(1, 53 - bits) + 1;
}

VECTORISED static void add_scaled(double *restrict sum, const double *restrict row, double factor,
                                  size_t count, double row_split, double sum_split) {
    if (row_split == 1 && sum_split == 1) {
        for (size_t i = 0; i < count; i++)
            sum[i] += factor * row[i];
    } else {
        for (size_t i = 0; i < count; i++)
            sum[i] = narrow(sum[i] + factor * narrow(row[i], row_split), sum_split);
    }
}

static void transpose(double *to, const double *from, size_t rows, size_t columns) {
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            to[column * rows + row] = from[row * columns + column];
}

struct network *network_create(const struct weights *weights, size_t batch,
                               enum network_flaw flaw) {
    struct shape shape = weights->shape;
    bool rounds = flaw == NETWORK_FP32 || flaw == NETWORK_BF16;
    struct network *network = memory_zeroed(1, sizeof *network);
    *network = (struct network){
        .now = weights_clone(weights),
        .batch = batch,
        .operand_split = rounds ? split_for(flaw == NETWORK_BF16 ? 8 : 24) : 1,
        .weight_split = rounds ? split_for(24) : 1,
        .hidden = memory_zeroed(batch * shape.hidden, sizeof(double)),
        .hidden_error = memory_zeroed(batch * shape.hidden, sizeof(double)),
        .output = memory_zeroed(batch * shape.classes, sizeof(double)),
        .lit = memory_zeroed(shape.inputs, sizeof(uint32_t)),
        .lit_value = memory_zeroed(shape.inputs, sizeof(double)),
    };
    transpose(network->now.w1, weights->w1, shape.hidden, shape.inputs);
    if (flaw == NETWORK_STALE)
        network->before = weights_clone(&network->now);
    return network;
}

void network_free(struct network *network) {
    weights_free(&network->now);
    weights_free(&network->before);
    free(network->hidden);
    free(network->hidden_error);
    free(network->output);
    free(network->lit);
    free(network->lit_value);
    free(network);
}

void network_get_weights(const struct network *network, struct weights *weights) {
    weights_copy(weights, &network->now);
    transpose(weights->w1, network->now.w1, weights->shape.inputs, weights->shape.hidden);
}

static void find_lit_pixels(struct network *network, const uint8_t *pixels) {
    size_t count = 0;
    for (uint32_t i = 0; i < network->now.shape.inputs; i++) {
        network->lit[count] = i;
        count += pixels[i] != 0;
    }
    for (size_t k = 0; k < count; k++)
        network->lit_value[k] = narrow(pixels[network->lit[k]] / 255.0, network->operand_split);
    network->lit_count = count;
}

static struct network_pass forward(struct network *network, const struct weights *weights,
                                   const uint8_t *pixels, size_t slot) {
    struct shape shape = weights->shape;
    double split = network->operand_split, squares = 0;
    double *hidden = network->hidden + slot * shape.hidden;
    double *logits = network->output + slot * shape.classes;
    find_lit_pixels(network, pixels);
    memcpy(hidden, weights->b1, shape.hidden * sizeof *hidden);
    for (size_t k = 0; k < network->lit_count; k++) {
        double input = network->lit_value[k];
        add_scaled(hidden, weights->w1 + network->lit[k] * shape.hidden, input, shape.hidden, split,
                   1);
        squares += input * input;
    }
    for (size_t h = 0; h < shape.hidden; h++)
        hidden[h] = hidden[h] < 0 ? 0 : narrow(hidden[h], split);

    struct network_pass pass = {.hidden = hidden, .logits = logits, .input_norm = sqrt(squares)};
    for (size_t c = 0; c < shape.classes; c++) {
        double logit = weights->b2[c];
        for (size_t h = 0; h < shape.hidden; h++)
            logit += narrow(weights->w2[c * shape.hidden + h], split) * hidden[h];
        logits[c] = logit;
        if (logit > logits[pass.best_class])
            pass.best_class = c;
    }
    double sum = 0;
    for (size_t c = 0; c < shape.classes; c++)
        sum += exp(logits[c] - logits[pass.best_class]);
    pass.log_sum = logits[pass.best_class] + log(sum);
    return pass;
}

struct network_pass network_infer(struct network *network, const uint8_t *pixels) {
    return forward(network, &network->now, pixels, 0);
}

/* Leaves both layers' errors for one image in `slot`. */
static void backward(struct network *network, const struct weights *weights,
                     const struct network_pass *pass, uint32_t label, size_t slot) {
    struct shape shape = weights->shape;
    double split = network->operand_split;
    double *output = network->output + slot * shape.classes;
    double *hidden_error = network->hidden_error + slot * shape.hidden;
    memset(hidden_error, 0, shape.hidden * sizeof *hidden_error);
    for (size_t c = 0; c < shape.classes; c++) {
        output[c] = narrow(exp(output[c] - pass->log_sum) - (c == label), split);
        add_scaled(hidden_error, weights->w2 + c * shape.hidden, output[c], shape.hidden, split, 1);
    }
    for (size_t h = 0; h < shape.hidden; h++)
        hidden_error[h] = pass->hidden[h] > 0 ? narrow(hidden_error[h], split) : 0;
}

static void update(struct network *network, const uint8_t *pixels, size_t slot, double scale) {
    struct weights *weights = &network->now;
    struct shape shape = weights->shape;
    double split = network->weight_split;
    const double *hidden = network->hidden + slot * shape.hidden;
    const double *hidden_error = network->hidden_error + slot * shape.hidden;
    const double *output_error = network->output + slot * shape.classes;
    find_lit_pixels(network, pixels);
    for (size_t k = 0; k < network->lit_count; k++)
        add_scaled(weights->w1 + network->lit[k] * shape.hidden, hidden_error,
                   scale * network->lit_value[k], shape.hidden, 1, split);
    add_scaled(weights->b1, hidden_error, scale, shape.hidden, 1, split);
    for (size_t c = 0; c < shape.classes; c++)
        add_scaled(weights->w2 + c * shape.hidden, hidden, scale * output_error[c], shape.hidden, 1,
                   split);
    add_scaled(weights->b2, output_error, scale, shape.classes, 1, split);
}

struct network_totals network_train(struct network *network, const struct dataset_part *data,
                                    const uint32_t *order, size_t count, double rate) {
    struct network_totals totals = {0};
    size_t inputs = network->now.shape.inputs;
    bool stale = network->before.w1 != NULL;
    const struct weights *seen = stale ? &network->before : &network->now;
    for (size_t first = 0; first < count; first += network->batch) {
        const uint32_t *rows = order + first;
        size_t size = count - first < network->batch ? count - first : network->batch;
        for (size_t slot = 0; slot < size; slot++) {
            uint32_t label = data->labels[rows[slot]];
            struct network_pass pass =
                forward(network, seen, data->pixels + rows[slot] * inputs, slot);
            totals.loss += pass.log_sum - pass.logits[label];
            totals.correct += pass.best_class == label;
            backward(network, seen, &pass, label, slot);
        }
        if (stale)
            weights_copy(&network->before, &network->now);
        for (size_t slot = 0; slot < size; slot++)
            update(network, data->pixels + rows[slot] * inputs, slot, -rate / (double)size);
    }
    return totals;
}
