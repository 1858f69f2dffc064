#include "workload/reference.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "workload/network.h"
#include "workload/score.h"

#include <stdlib.h>

/* Relative changes to the initial weights: one rounding of bf16, and many of fp32 added up. */
#define REDUCED_PERTURBATION 0x1p-8
#define FULL_PERTURBATION 0x1p-17

/* Biases start at zero, so theirs is absolute: it breaks ties between classes. */
#define BIAS_SCALE 0.01

enum { ROWS_BETWEEN_INTERRUPTS = 1024 };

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

static void perturb(struct weights *weights, double size, unsigned trial) {
    struct random random = {~(uint64_t)trial};
    for (size_t i = 0; i < weights->count; i++) {
        double scale = weights->w1[i] != 0 ? weights->w1[i] : BIAS_SCALE;
        weights->w1[i] = (float)(weights->w1[i] + scale * size * random_signed(&random));
    }
}

static bool run(struct outcome *outcome, const struct workload *workload, enum network_flaw flaw,
                unsigned trial) {
    struct weights start = weights_create(workload->shape), end = weights_create(workload->shape);
    struct random random = workload_start(workload, &start);
    if (flaw != NETWORK_EXACT)
        perturb(&start, flaw == NETWORK_BF16 ? REDUCED_PERTURBATION : FULL_PERTURBATION, trial);
    struct network *network = network_create(&start, workload->batch, flaw);
    uint32_t *order = memory_zeroed(workload->train_samples, sizeof *order);
    *outcome = outcome_create(workload->epochs);
    bool finished = true;
    for (size_t epoch = 0; finished && epoch < workload->epochs; epoch++) {
        random_order(&random, order, workload->train_samples);
        finished = train_epoch(network, workload, order, outcome_epoch(outcome, epoch));
    }
    network_get_weights(network, &end);
    struct score score = score_weights(&end, workload->dataset, NULL);
    outcome->measures[OUTCOME_LOSS] = score.loss;
    outcome->measures[OUTCOME_ACCURACY] = score.accuracy;
    outcome->measures[OUTCOME_TRAVEL] = weights_distance(&start, &end);
    free(order);
    network_free(network);
    weights_free(&start);
    weights_free(&end);
    return finished;
}

bool reference_run(struct outcome *outcome, const struct workload *workload) {
    return run(outcome, workload, NETWORK_EXACT, 0);
}

bool reference_run_perturbed(struct outcome *outcome, const struct workload *workload, bool reduced,
                             unsigned trial) {
    return run(outcome, workload, reduced ? NETWORK_BF16 : NETWORK_FP32, trial);
}
