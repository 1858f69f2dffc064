/* The workload's arithmetic in fp64, against which every variant is judged. It passes over zero
 * pixels and keeps W1 in slices that fit a cache, so that a whole training takes seconds. */
#pragma once

#include "dataset/dataset.h"
#include "workload/weights.h"

/* What rounded weights have, unless the operands have more. */
enum { NETWORK_WEIGHT_BITS = 24 };

/* Ways to depart from exact arithmetic, to learn how far rounding or a fault moves a result. */
struct network_flaws {
    int operand_bits; /* the significant bits of a product's operands, or 0 for exact */
    bool is_stale;    /* each gradient is taken at the weights of the step before */
};

struct network_totals {
    double loss;
    size_t correct;
};

/* One image's way through the network. The arrays are valid until the next call. */
struct network_pass {
    const double *hidden, *logits;
    size_t best_class;
    double log_sum; /* of exp(logits): the loss is this less the label's logit */
    double input_norm;
};

struct network;

/* `batch` is the most rows in one step. Release with network_free(). */
struct network *network_create(const struct weights *weights, size_t batch,
                               struct network_flaws flaws);
void network_free(struct network *network);

struct network_pass network_infer(struct network *network, const uint8_t *pixels);

/* One SGD step for each batch of `order`. */
struct network_totals network_train(struct network *network, const struct dataset_part *data,
                                    const uint32_t *order, size_t count, double rate);

void network_get_weights(const struct network *network, struct weights *weights);
