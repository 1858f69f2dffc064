/* The workload's arithmetic in fp64, against which every variant is judged. It keeps W1 transposed
 * and passes over zero pixels, which makes a whole training cheap enough to run routinely. */
#pragma once

#include "dataset/dataset.h"
#include "workload/weights.h"

/* Ways to depart from exact arithmetic, to learn how far rounding or a fault moves a result. */
enum network_flaw {
    NETWORK_EXACT,
    NETWORK_FP32,  /* operands and weights rounded to fp32 */
    NETWORK_BF16,  /* operands rounded to bf16, weights to fp32 */
    NETWORK_STALE, /* each gradient taken at the weights of the step before */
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
struct network *network_create(const struct weights *weights, size_t batch, enum network_flaw flaw);
void network_free(struct network *network);

struct network_pass network_infer(struct network *network, const uint8_t *pixels);

/* One SGD step for each batch of `order`. */
struct network_totals network_train(struct network *network, const struct dataset_part *data,
                                    const uint32_t *order, size_t count, double rate);

void network_get_weights(const struct network *network, struct weights *weights);
