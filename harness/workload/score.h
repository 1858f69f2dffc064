/* The harness's own score of a set of weights, in fp64. */
#pragma once

#include "dataset/dataset.h"
#include "workload/answer_set.h"
#include "workload/weights.h"

struct score {
    double accuracy, loss; /* NAN if a weight is not finite */
    size_t mispredicted;   /* predictions that no rounding of these weights could give */
};

/* `predictions`, which may be NULL, are the variant's own for the test set. */
struct score score_weights(const struct weights *weights, const struct dataset *dataset,
                           const uint32_t *predictions);

/* How many images had an answer that no rounding could give, and the first of them. */
struct wrong_answers {
    size_t images, image;
    uint32_t answer, best;
};

/* For finite weights. `rounding` is the relative error that a product may have. */
struct score score_answers(const struct weights *weights, const struct dataset *dataset,
                           struct answer_set answers, double rounding, struct wrong_answers *wrong);
