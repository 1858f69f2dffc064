/* Trains with the fault that its option names. */
#include "trainer.h"

#include <string.h>

#ifndef NAME
#define NAME "planted"
#endif

static int create(const struct mlpbench_job *job, void **context) {
    if (strcmp(job->option_values[1], "yes") == 0)
        job->services->depart("it says so");
    job->services->report_fact("note", job->option_values[2]);
    return trainer_create(job, job->option_values[0], context);
}

static const struct mlpbench_option options[] = {
    {sizeof *options, "fault", TRAINER_FAULTS, "none", "what to get wrong"},
    {sizeof *options, "departs", "no,yes", "no", "whether to own up"},
    {sizeof *options, "note", NULL, "", "comes back as a fact"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1,
    .name = NAME,
    .precisions = TRAINER_PRECISIONS,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .create = create,
    .set_weights = trainer_set_weights,
    .train_epoch = trainer_train_epoch,
    .get_weights = trainer_get_weights,
    .evaluate = trainer_evaluate,
    .destroy = trainer_destroy,
};
