/* A built-in variant is a folder with about.c, which describes it, and sources that define these.
 * Linking about.c with common/unavailable.c instead gives its stand-in, so that a machine which
 * cannot build or load the variant still knows its name, precisions and options. */
#pragma once

#include <mlpbench/variant.h>

#ifdef __cplusplus
extern "C" {
#endif

int variant_probe(const struct mlpbench_services *services);
int variant_create(const struct mlpbench_job *job, void **context);
int variant_set_weights(void *context, const struct mlpbench_weights *weights);
int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch);
int variant_get_weights(void *context, struct mlpbench_weights *weights);
int variant_evaluate(void *context, uint32_t *predictions);
void variant_destroy(void *context);
int variant_together(void *context, uint32_t action, struct mlpbench_models *models); /* optional */
int variant_start_requests(void *context);                                            /* optional */
int variant_answer(void *context, uint32_t request);                                  /* optional */
int variant_stop_requests(void *context);                                             /* optional */
int variant_serve(const struct mlpbench_services *services); /* only with MPI */

#ifdef __cplusplus
}
#endif

/* The part of struct mlpbench_variant that is the same in every about.c. */
#define VARIANT_HOOKS                                                                              \
    .size = sizeof(struct mlpbench_variant), .probe = variant_probe, .create = variant_create,     \
    .set_weights = variant_set_weights, .train_epoch = variant_train_epoch,                        \
    .get_weights = variant_get_weights, .evaluate = variant_evaluate, .destroy = variant_destroy

static inline const uint8_t *request_pixels(const struct mlpbench_job *job, uint32_t request) {
    return job->requests->pixels + (size_t)request * job->requests->rows * job->inputs;
}

/* Variants that decline in the same words are explained once. */
#define NO_DRIVER_REASON "no GPU: there is no NVIDIA driver on this machine"

/* Returns from the calling hook unless `call` gives MLPBENCH_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        int try_status = (call);                                                                   \
        if (try_status != MLPBENCH_OK)                                                             \
            return try_status;                                                                     \
    } while (0)
