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

/* What a run over the test set keeps, and the variant's answers, of which there may be none. */
struct scoring {
    const struct weights *weights;
    const uint32_t *predictions;
    struct answer_set answers;
    double rounding;
    struct unit_size *units;
    struct wrong_answers wrong;
};

/* Whether `answer` is near enough to the best class for rounding to have put it first. */
static bool is_plausible(const struct scoring *scoring, const struct network_pass *pass,
                         uint32_t answer) {
    const struct weights *weights = scoring->weights;
    const struct unit_size *units = scoring->units;
    if (answer >= weights->shape.classes || answer == pass->best_class)
        return answer == pass->best_class;
    double size = fabs(weights->b2[answer]);
    for (size_t h = 0; h < weights->shape.hidden; h++)
        size += units[h].outgoing *
                (pass->hidden[h] + fabs(weights->b1[h]) + units[h].incoming * pass->input_norm);
    return pass->logits[pass->best_class] - pass->logits[answer] <= scoring->rounding * size;
}

static bool finds_wrong(struct scoring *scoring, const struct network_pass *pass, size_t image,
                        uint32_t answer) {
    if (is_plausible(scoring, pass, answer))
        return false;
    if (scoring->wrong.images++ == 0)
        scoring->wrong = (struct wrong_answers){1, image, answer, (uint32_t)pass->best_class};
    return true;
}

static struct score run(struct scoring *scoring, const struct dataset *dataset) {
    const struct dataset_part *test = &dataset->test;
    struct network *network = network_create(scoring->weights, 1, (struct network_flaws){0});
    struct score score = {0};
    scoring->units = measure_units(scoring->weights);
    for (size_t row = 0; row < test->count; row++) {
        struct network_pass pass = network_infer(network, test->pixels + row * dataset->inputs);
        score.loss += pass.log_sum - pass.logits[test->labels[row]];
        score.accuracy += pass.best_class == test->labels[row];
        if (scoring->predictions)
            finds_wrong(scoring, &pass, row, scoring->predictions[row]);
        for (uint32_t answer = 0; scoring->answers.bits && answer <= dataset->classes; answer++)
            if (answer_set_has(scoring->answers, row, answer) &&
                finds_wrong(scoring, &pass, row, answer))
                break;
    }
    free(scoring->units);
    network_free(network);
    return (struct score){score.accuracy / test->count, score.loss / test->count,
                          scoring->wrong.images};
}

struct score score_weights(const struct weights *weights, const struct dataset *dataset,
                           const uint32_t *predictions) {
    if (!weights_are_finite(weights))
        return (struct score){.accuracy = NAN, .loss = NAN};
    return run(&(struct scoring){weights, predictions, .rounding = ROUNDING}, dataset);
}

struct score score_answers(const struct weights *weights, const struct dataset *dataset,
                           struct answer_set answers, double rounding,
                           struct wrong_answers *wrong) {
    struct scoring scoring = {weights, NULL, answers, .rounding = rounding};
    struct score score = run(&scoring, dataset);
    *wrong = scoring.wrong;
    return score;
}
