#include "workload/network.h"

#include "base/memory.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Built with -ffp-contract=off, so all the clones give the same bits. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

/* A slice of hidden units has its sums in registers, and serves a block of rows before the next. */
enum { SLICE = 32, BLOCK = 64, LINE_DOUBLES = 8 };

/* What the inner loops take at once. A sanitizer stops the compiler from vectorising them, and
 * would check every value apart. The bits are the same either way. */
#ifdef __SANITIZE_ADDRESS__
typedef double lanes __attribute__((vector_size(64), aligned(8), may_alias));
enum { LANES = 8 };
#else
typedef double lanes;
enum { LANES = 1 };
#endif
#define AT(values, index) (*(lanes *)((values) + (index)))

/* The pixels of one image that are not zero. */
struct image {
    const uint8_t *pixels;
    uint32_t *lit, lit_count;
};

struct network {
    struct shape shape;
    /* Padded with idle units to whole slices. w1 is [slice][inputs][SLICE] here. */
    struct weights now, before;
    size_t batch;
    double operand_split, weight_split; /* for narrow(); 1 changes nothing */
    double inputs[UINT8_MAX + 1];
    double *hidden, *hidden_error; /* [batch][padded] */
    double *output;                /* [batch][classes]: logits, then their error */
    struct image images[BLOCK];
};

/* Veltkamp's splitting: with split = 2^(53 - p) + 1, this rounds to p significant bits. */
#define NARROW(value, split) ((value) * (split) - ((value) * (split) - (value)))

static inline double narrow(double value, double split) {
    return NARROW(value, split);
}

static double split_for(int bits) {
    return ldexp(1, 53 - bits) + 1;
}

static struct weights aligned_weights(struct shape shape) {
    size_t count = weights_count(shape) / LINE_DOUBLES + 1, line = LINE_DOUBLES * sizeof(double);
    return weights_view(shape, g_aligned_alloc0(count, line, line));
}

static void copy_value(double *sliced, double *plain, bool inwards) {
    *(inwards ? sliced : plain) = *(inwards ? plain : sliced);
}

static void copy_weights(const struct weights *sliced, const struct weights *plain, bool inwards) {
    size_t inputs = plain->shape.inputs, hidden = plain->shape.hidden;
    for (size_t h = 0; h < hidden; h++) {
        double *incoming = sliced->w1 + h / SLICE * SLICE * inputs + h % SLICE;
        for (size_t i = 0; i < inputs; i++)
            copy_value(&incoming[i * SLICE], &plain->w1[h * inputs + i], inwards);
        copy_value(&sliced->b1[h], &plain->b1[h], inwards);
    }
    for (size_t c = 0; c < plain->shape.classes; c++) {
        for (size_t h = 0; h < hidden; h++)
            copy_value(&sliced->w2[c * sliced->shape.hidden + h], &plain->w2[c * hidden + h],
                       inwards);
        copy_value(&sliced->b2[c], &plain->b2[c], inwards);
    }
}

struct network *network_create(const struct weights *weights, size_t batch,
                               struct network_flaws flaws) {
    struct shape padded = weights->shape;
    padded.hidden = (padded.hidden + SLICE - 1) / SLICE * SLICE;
    struct network *network = memory_zeroed(1, sizeof *network);
    *network = (struct network){
        .shape = weights->shape,
        .now = aligned_weights(padded),
        .batch = batch,
        .operand_split = flaws.operand_bits ? split_for(flaws.operand_bits) : 1,
        .weight_split =
            flaws.operand_bits ? split_for(MAX(NETWORK_WEIGHT_BITS, flaws.operand_bits)) : 1,
        .hidden = memory_zeroed(batch * padded.hidden, sizeof(double)),
        .hidden_error = memory_zeroed(batch * padded.hidden, sizeof(double)),
        .output = memory_zeroed(batch * padded.classes, sizeof(double)),
    };
    for (size_t pixel = 0; pixel <= UINT8_MAX; pixel++)
        network->inputs[pixel] = narrow((double)pixel / 255, network->operand_split);
    for (size_t i = 0; i < BLOCK && i < batch; i++)
        network->images[i].lit = memory_zeroed(padded.inputs, sizeof(uint32_t));
    copy_weights(&network->now, weights, true);
    if (flaws.is_stale)
        network->before = weights_clone(&network->now);
    return network;
}

void network_free(struct network *network) {
    g_aligned_free(network->now.w1);
    weights_free(&network->before);
    free(network->hidden);
    free(network->hidden_error);
    free(network->output);
    for (size_t i = 0; i < BLOCK; i++)
        free(network->images[i].lit);
    free(network);
}

void network_get_weights(const struct network *network, struct weights *weights) {
    copy_weights(&network->now, weights, false);
}

static void take_image(struct image *image, const uint8_t *pixels, size_t inputs) {
    uint32_t count = 0, *lit = image->lit;
    for (uint32_t i = 0; i < inputs; i++) {
        lit[count] = i;
        count += pixels[i] != 0;
    }
    *image = (struct image){pixels, lit, count};
}

VECTORISED static void activate(const struct network *network, const struct image *image,
                                const double *restrict w1, const double *restrict b1,
                                double *restrict hidden) {
    double split = network->operand_split, sums[SLICE];
    memcpy(sums, b1, sizeof sums);
    for (size_t k = 0; k < image->lit_count; k++) {
        const double *row = w1 + (size_t)image->lit[k] * SLICE;
        double input = network->inputs[image->pixels[image->lit[k]]];
        for (size_t h = 0; h < SLICE; h += LANES) {
            lanes weight = AT(row, h);
            if (split != 1)
                weight = NARROW(weight, split);
            AT(sums, h) += input * weight;
        }
    }
    for (size_t h = 0; h < SLICE; h++)
        hidden[h] = narrow(sums[h] < 0 ? 0 : sums[h], split);
}

VECTORISED static void descend(const struct network *network, const struct image *image,
                               double *restrict w1, const double *restrict errors, double scale) {
    double split = network->weight_split;
    for (size_t k = 0; k < image->lit_count; k++) {
        double *row = w1 + (size_t)image->lit[k] * SLICE;
        double factor = scale * network->inputs[image->pixels[image->lit[k]]];
        for (size_t h = 0; h < SLICE; h += LANES) {
            lanes moved = AT(row, h) + factor * AT(errors, h);
            if (split != 1)
                moved = NARROW(moved, split);
            AT(row, h) = moved;
        }
    }
}

VECTORISED static double dot(const double *row, const double *hidden, size_t count, double split) {
    double sums[LINE_DOUBLES] = {0}, sum = 0;
    for (size_t first = 0; first < count; first += LINE_DOUBLES)
        for (size_t i = 0; i < LINE_DOUBLES; i += LANES)
            AT(sums, i) += NARROW(AT(row, first + i), split) * AT(hidden, first + i);
    for (size_t i = 0; i < LINE_DOUBLES; i++)
        sum += sums[i];
    return sum;
}

VECTORISED static void add_scaled(double *restrict sum, const double *restrict row, double factor,
                                  size_t count, double row_split, double sum_split) {
    for (size_t i = 0; i + LANES <= count; i += LANES) {
        lanes value = AT(sum, i) + factor * NARROW(AT(row, i), row_split);
        AT(sum, i) = NARROW(value, sum_split);
    }
    for (size_t i = count - count % LANES; i < count; i++)
        sum[i] = narrow(sum[i] + factor * narrow(row[i], row_split), sum_split);
}

/* For the block of `count` images, whose first has `slot` in the batch. */
static void find_hidden(struct network *network, const struct weights *weights, size_t slot,
                        size_t count) {
    struct shape shape = weights->shape;
    for (size_t h = 0; h < shape.hidden; h += SLICE)
        for (size_t i = 0; i < count; i++)
            activate(network, &network->images[i], weights->w1 + h * shape.inputs, weights->b1 + h,
                     network->hidden + (slot + i) * shape.hidden + h);
}

static struct network_pass classify(struct network *network, const struct weights *weights,
                                    size_t slot) {
    struct shape shape = weights->shape;
    double *logits = network->output + slot * shape.classes, sum = 0;
    struct network_pass pass = {.hidden = network->hidden + slot * shape.hidden, .logits = logits};
    for (size_t c = 0; c < shape.classes; c++) {
        logits[c] = weights->b2[c] + dot(weights->w2 + c * shape.hidden, pass.hidden, shape.hidden,
                                         network->operand_split);
        if (logits[c] > logits[pass.best_class])
            pass.best_class = c;
    }
    for (size_t c = 0; c < shape.classes; c++)
        sum += exp(logits[c] - logits[pass.best_class]);
    pass.log_sum = logits[pass.best_class] + log(sum);
    return pass;
}

struct network_pass network_infer(struct network *network, const uint8_t *pixels) {
    struct image *image = network->images;
    take_image(image, pixels, network->shape.inputs);
    find_hidden(network, &network->now, 0, 1);
    struct network_pass pass = classify(network, &network->now, 0);
    double squares = 0;
    for (size_t k = 0; k < image->lit_count; k++)
        squares += pixels[image->lit[k]] * pixels[image->lit[k]];
    pass.input_norm = sqrt(squares) / 255;
    return pass;
}

/* Leaves both layers' errors for one image in `slot`. */
static void find_errors(struct network *network, const struct weights *weights, uint32_t label,
                        size_t slot, struct network_totals *totals) {
    struct shape shape = weights->shape;
    struct network_pass pass = classify(network, weights, slot);
    totals->loss += pass.log_sum - pass.logits[label];
    totals->correct += pass.best_class == label;
    double split = network->operand_split;
    double *output = network->output + slot * shape.classes;
    double *hidden_error = network->hidden_error + slot * shape.hidden;
    memset(hidden_error, 0, shape.hidden * sizeof *hidden_error);
    for (size_t c = 0; c < shape.classes; c++) {
        output[c] = narrow(exp(output[c] - pass.log_sum) - (c == label), split);
        add_scaled(hidden_error, weights->w2 + c * shape.hidden, output[c], shape.hidden, split, 1);
    }
    for (size_t h = 0; h < shape.hidden; h++)
        hidden_error[h] = narrow(pass.hidden[h] > 0 ? hidden_error[h] : 0, split);
}

static void update(struct network *network, size_t first, size_t count, double scale) {
    struct weights *weights = &network->now;
    struct shape shape = weights->shape;
    double split = network->weight_split;
    for (size_t h = 0; h < shape.hidden; h += SLICE)
        for (size_t i = 0; i < count; i++)
            descend(network, &network->images[i], weights->w1 + h * shape.inputs,
                    network->hidden_error + (first + i) * shape.hidden + h, scale);
    for (size_t slot = first; slot < first + count; slot++) {
        const double *output_error = network->output + slot * shape.classes;
        add_scaled(weights->b1, network->hidden_error + slot * shape.hidden, scale, shape.hidden, 1,
                   split);
        for (size_t c = 0; c < shape.classes; c++)
            add_scaled(weights->w2 + c * shape.hidden, network->hidden + slot * shape.hidden,
                       scale * output_error[c], shape.hidden, 1, split);
        add_scaled(weights->b2, output_error, scale, shape.classes, 1, split);
    }
}

/* Returns how many of the `left` rows make the block. */
static size_t take_block(struct network *network, const struct dataset_part *data,
                         const uint32_t *rows, size_t left) {
    size_t inputs = network->shape.inputs, count = left < BLOCK ? left : BLOCK;
    for (size_t i = 0; i < count; i++)
        if (network->images[i].pixels != data->pixels + rows[i] * inputs)
            take_image(&network->images[i], data->pixels + rows[i] * inputs, inputs);
    return count;
}

struct network_totals network_train(struct network *network, const struct dataset_part *data,
                                    const uint32_t *order, size_t count, double rate) {
    struct network_totals totals = {0};
    const struct weights *seen = network->before.w1 ? &network->before : &network->now;
    for (size_t done = 0; done < count; done += network->batch) {
        const uint32_t *rows = order + done;
        size_t size = count - done < network->batch ? count - done : network->batch;
        for (size_t first = 0; first < size; first += BLOCK) {
            size_t block = take_block(network, data, rows + first, size - first);
            find_hidden(network, seen, first, block);
            for (size_t slot = first; slot < first + block; slot++)
                find_errors(network, seen, data->labels[rows[slot]], slot, &totals);
        }
        if (network->before.w1)
            weights_copy(&network->before, &network->now);
        for (size_t first = 0; first < size; first += BLOCK)
            update(network, first, take_block(network, data, rows + first, size - first),
                   -rate / (double)size);
    }
    return totals;
}
