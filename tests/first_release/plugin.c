/* A plugin that knows only the first release's header, which is in include/. */
#include "include/mlpbench/variant.h"

#include "../plugins/trainer.h"

static int create(const struct mlpbench_job *job, void **context) {
    job->services->report_fact("tile", job->option_values[0]);
    job->services->report_metric("ranks", job->ranks);
    return trainer_create(job, "none", context);
}

static const struct mlpbench_option options[] = {
    {sizeof *options, "tile", "4,8", "4", "nothing"},
    {sizeof *options, "note", NULL, "", "nothing"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1,
    .name = "first",
    .precisions = MLPBENCH_FP32 | MLPBENCH_BF16,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .create = create,
    .set_weights = trainer_set_weights,
    .train_epoch = trainer_train_epoch,
    .get_weights = trainer_get_weights,
    .evaluate = trainer_evaluate,
    .destroy = trainer_destroy,
    .tiling_options = "tile",
};
