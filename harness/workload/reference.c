#include "workload/reference.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "workload/network.h"
#include "workload/score.h"

#include <math.h>
#include <stdlib.h>

/* Biases start at zero, so their perturbation is absolute: it breaks ties between classes. */
#define BIAS_SCALE 0.01

enum { ROWS_BETWEEN_INTERRUPTS = 1024 };

struct training training_of(const struct workload *workload, const struct weights *end,
                            struct score score, size_t epochs) {
    struct training training = {outcome_create(epochs), weights_clone(end)};
    struct weights start = weights_create(workload->shape);
    workload_start(workload, &start);
    training.outcome.measures[OUTCOME_LOSS] = score.loss;
    training.outcome.measures[OUTCOME_ACCURACY] = score.accuracy;
    training.outcome.measures[OUTCOME_TRAVEL] = weights_distance(&start, end);
    weights_add(&training.update, &start, -1);
    weights_free(&start);
    return training;
}

void training_free(struct training *training) {
    outcome_free(&training->outcome);
    weights_free(&training->update);
}

static bool train_epoch(struct network *network, const struct workload *workload,
                        const uint32_t *order, double *measures) {
    size_t count = workload->train_samples;
    size_t stride = (size_t)(ROWS_BETWEEN_INTERRUPTS / workload->batch + 1) * workload->batch;
    for (size_t first = 0; first < count && !interrupt_signal(); first += stride) {
        struct network_totals totals =
            network_train(network, &workload->dataset->train, order + first,
                          count - first < stride ? count - first : stride, workload->rate);
        measures[OUTCOME_LOSS] += totals.loss / (double)count;
        measures[OUTCOME_ACCURACY] += (double)totals.correct / (double)count;
    }
    return !interrupt_signal();
}

static void perturb(struct weights *weights, const struct reference *reference) {
    struct random random = {~(uint64_t)reference->trial};
    for (size_t i = 0; reference->operand_bits && i < weights->count; i++) {
        double scale = weights->w1[i] != 0 ? weights->w1[i] : BIAS_SCALE;
        weights->w1[i] += ldexp(scale * random_signed(&random), -reference->operand_bits - 1);
        if (reference->operand_bits <= NETWORK_WEIGHT_BITS)
            weights->w1[i] = (float)weights->w1[i];
    }
}

bool reference_run(const struct reference *reference, struct training *training) {
    const struct workload *workload = &reference->workload;
    struct weights start = weights_create(workload->shape);
    *training = (struct training){outcome_create(workload->epochs), weights_clone(&start)};
    struct outcome *outcome = &training->outcome;
    struct random random = workload_start(workload, &start);
    perturb(&start, reference);
    struct network *network = network_create(
        &start, workload->batch, (struct network_flaws){.operand_bits = reference->operand_bits});
    uint32_t *order = memory_zeroed(workload->train_samples, sizeof *order);
    bool finished = true;
    for (size_t epoch = 0; finished && epoch < outcome_epochs(outcome); epoch++) {
        random_order(&random, order, workload->train_samples);
        finished = train_epoch(network, workload, order, outcome_epoch(outcome, epoch));
        if (!finished || (epoch + 1 < workload->epochs && workload->target_accuracy == 0))
            continue;
        network_get_weights(network, &training->update);
        struct score score = score_weights(&training->update, workload->dataset, NULL);
        outcome->measures[OUTCOME_LOSS] = score.loss;
        outcome->measures[OUTCOME_ACCURACY] = score.accuracy;
        if (!(score.accuracy < workload->target_accuracy))
            outcome->count = OUTCOME_FIRST_EPOCH + 2 * (epoch + 1);
    }
    outcome->measures[OUTCOME_TRAVEL] = weights_distance(&start, &training->update);
    weights_add(&training->update, &start, -1);
    free(order);
    network_free(network);
    weights_free(&start);
    return finished;
}
