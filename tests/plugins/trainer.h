/* An honest trainer for test plugins, into which one fault can be planted. It shares no code with
 * the harness's reference, and it rounds as GPU variants do, at other places than that reference's
 * model.
 */
#pragma once

#include <mlpbench/variant.h>

/* The last, bf16_cut_short, is no fault: it is an honest way to round. */
#define TRAINER_FAULTS                                                                             \
    "none,half_units,drop_last_batch,no_bias_update,rate_high,rate_low,stale,stuck_unit,"          \
    "eager_unit,nan,late_nan,skip_half_epoch,keeps_training,false_loss,lazy_evaluate,"             \
    "partial_weights,w2_transposed,no_mean,short_by_full,relu_ignored,gradient_kept,pixel_256,"    \
    "order_ignored,order_reused,rows_lost,w2_freezes,fp16_operands,tf32_operands,bf16_cut_short"

#define TRAINER_PRECISIONS (MLPBENCH_FP32 | MLPBENCH_TF32 | MLPBENCH_FP16 | MLPBENCH_BF16)

int trainer_create(const struct mlpbench_job *job, const char *fault, void **context);
int trainer_set_weights(void *context, const struct mlpbench_weights *weights);
int trainer_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch);
int trainer_get_weights(void *context, struct mlpbench_weights *weights);
int trainer_evaluate(void *context, uint32_t *predictions);
void trainer_destroy(void *context);
