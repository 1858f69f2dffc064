#include "workload/score.h"

#include "base/memory.h"
#include "workload/network.h"

#include <math.h>
#include <stdlib.h>

/* Twice bf16's largest relative error, for the two operands of a product. */
#define ROUNDING 0x1p-7

/* What a hidden unit's rounding error scales with. */
struct unit_size {
    double incoming; /* root mean square of its W1 row */
    double outgoing; /* largest magnitude in its W2 column */
};

static struct unit_size *measure_units(const struct weights *weights) {
    struct shape shape = weights->shape;
    struct unit_size *units = memory_zeroed(shape.hidden, sizeof *units);
    for (size_t h = 0; h < shape.hidden; h++) {
        double squares = 0;
        for (size_t i = h * shape.inputs; i < (h + 1) * shape.inputs; i++)
            squares += weights->w1[i] * weights->w1[i];
        units[h].incoming = sqrt(squares / (double)shape.inputs);
        for (size_t c = 0; c < shape.classes; c++)
            units[h].outgoing = fmax(units[h].outgoing, fabs(weights->w2[c * shape.hidden + h]));
    }
    return units;
}

/* Whether `predicted` is near enough to the best class for rounding to have put it first. */
static bool is_plausible(const struct weights *weights, const struct unit_size *units,
                         const struct network_pass *pass, uint32_t predicted) {
    if (predicted >= weights->shape.classes)
        return false;
    double size = fabs(weights->b2[predicted]);
    for (size_t h = 0; h < weights->shape.hidden; h++)
        size += units[h].outgoing *
                (pass->hidden[h] + fabs(weights->b1[h]) + units[h].incoming * pass->input_norm);
    return pass->logits[pass->best_class] - pass->logits[predicted] <= ROUNDING * size;
}

struct score score_weights(const struct weights *weights, const struct dataset *dataset,
                           const uint32_t *predictions) {
    if (!weights_are_finite(weights))
        return (struct score){.accuracy = NAN, .loss = NAN};
    const struct dataset_part *test = &dataset->test;
    struct network *network = network_create(weights, 1, (struct network_flaws){0});
    struct unit_size *units = measure_units(weights);
    struct score score = {0};
    for (size_t row = 0; row < test->count; row++) {
        struct network_pass pass = network_infer(network, test->pixels + row * dataset->inputs);
        score.loss += pass.log_sum - pass.logits[test->labels[row]];
        score.accuracy += pass.best_class == test->labels[row];
        if (predictions && predictions[row] != pass.best_class)
            score.mispredicted += !is_plausible(weights, units, &pass, predictions[row]);
    }
    score.loss /= test->count;
    score.accuracy /= test->count;
    free(units);
    network_free(network);
    return score;
}
