/* Once it has diverged, it stays so whatever weights it is given, as if its padding were NaN. */
#include "trainer.h"

#include <math.h>
#include <stdbool.h>

static bool is_spoilt;

static int create(const struct mlpbench_job *job, void **context) {
    is_spoilt = false;
    return trainer_create(job, "none", context);
}

static int train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                       struct mlpbench_epoch *epoch) {
    is_spoilt |= rate > 1e5;
    return trainer_train_epoch(context, order, count, is_spoilt ? NAN : rate, epoch);
}

const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1,
    .name = "padded",
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .create = create,
    .set_weights = trainer_set_weights,
    .train_epoch = train_epoch,
    .get_weights = trainer_get_weights,
    .evaluate = trainer_evaluate,
    .destroy = trainer_destroy,
};
