/* Has the hook `together`, with a planted fault in one of its models. With when=late, the fault
 * spares the short epochs of the check before the clock. */
#include "trainer.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MODELS = 256, VICTIM = 2 };

static const struct mlpbench_job *job;
static void *trainers[MOST_MODELS];
static bool is_faulty;

static bool has(const char *fault) {
    return is_faulty && strcmp(job->option_values[0], fault) == 0;
}

static int create(const struct mlpbench_job *own, void **context) {
    job = own;
    if (job->most_models > MOST_MODELS)
        return job->services->decline("too many models");
    job->services->report_metric("most_models", job->most_models);
    int status = trainer_create(job, "none", context);
    for (size_t i = 0; i < job->most_models && status == MLPBENCH_OK; i++)
        status = trainer_create(job, "none", &trainers[i]);
    return status;
}

static void destroy(void *context) {
    for (size_t i = 0; i < job->most_models && trainers[i]; i++)
        trainer_destroy(trainers[i]);
    trainer_destroy(context);
}

static void train(const struct mlpbench_models *models, size_t i) {
    struct mlpbench_epoch epoch = {.size = sizeof epoch};
    double rate = has("never_trained") && i == VICTIM ? 0
                  : has("not_finite") && i == VICTIM  ? NAN
                                                      : models->rates[has("first_rate") ? 0 : i];
    trainer_train_epoch(trainers[i], models->orders + (has("first_order") ? 0 : i) * models->rows,
                        models->rows, rate, &epoch);
    models->losses[i] = epoch.loss;
    models->accuracies[i] = epoch.accuracy;
}

static int together(void *context, uint32_t action, struct mlpbench_models *models) {
    (void)context;
    if (models->count != job->most_models && models->count != job->least_models)
        return job->services->fail("%u models were not announced", models->count);
    if (action == MLPBENCH_TRAIN_EPOCH)
        is_faulty = strcmp(job->option_values[1], "late") != 0 || models->rows == job->train_count;
    size_t w1 = (size_t)job->hidden * job->inputs, w2 = (size_t)job->classes * job->hidden;
    for (size_t i = 0; i < models->count; i++) {
        if (action == MLPBENCH_TRAIN_EPOCH) {
            train(models, i);
            continue;
        }
        double *own = models->weights + i * (w1 + job->hidden + w2 + job->classes);
        struct mlpbench_weights weights = {sizeof weights, own, own + w1, own + w1 + job->hidden,
                                           own + w1 + job->hidden + w2};
        if (action == MLPBENCH_SET_WEIGHTS)
            trainer_set_weights(trainers[i], &weights);
        else
            trainer_get_weights(trainers[has("swapped") && i / 2 == VICTIM / 2 ? i ^ 1 : i],
                                &weights);
    }
    return MLPBENCH_OK;
}

static const struct mlpbench_option options[] = {
    {sizeof *options, "fault", "none,swapped,never_trained,not_finite,first_order,first_rate",
     "none", "what goes wrong"},
    {sizeof *options, "when", "always,late", "always", "in which epochs"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1,
    .name = "joint",
    .precisions = TRAINER_PRECISIONS,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .create = create,
    .set_weights = trainer_set_weights,
    .train_epoch = trainer_train_epoch,
    .get_weights = trainer_get_weights,
    .evaluate = trainer_evaluate,
    .destroy = destroy,
    .together = together,
};
