/* The hooks of a stand-in. Its probe declines, so the harness calls none of the others. */
#include "build_tools.h"
#include "common/hooks.h"

int variant_probe(const struct mlpbench_services *services) {
    return services->decline("%s", UNAVAILABLE_REASON);
}

int variant_create(const struct mlpbench_job *job, void **context) {
    (void)context;
    return variant_probe(job->services);
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    (void)context, (void)weights;
    return MLPBENCH_FAILED;
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    (void)context, (void)order, (void)count, (void)rate, (void)epoch;
    return MLPBENCH_FAILED;
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    (void)context, (void)weights;
    return MLPBENCH_FAILED;
}

int variant_evaluate(void *context, uint32_t *predictions) {
    (void)context, (void)predictions;
    return MLPBENCH_FAILED;
}

void variant_destroy(void *context) {
    (void)context;
}

int variant_together(void *context, uint32_t action, struct mlpbench_models *models) {
    (void)context, (void)action, (void)models;
    return MLPBENCH_FAILED;
}

int variant_start_requests(void *context) {
    (void)context;
    return MLPBENCH_FAILED;
}

int variant_answer(void *context, uint32_t request) {
    (void)context, (void)request;
    return MLPBENCH_FAILED;
}

int variant_stop_requests(void *context) {
    return variant_start_requests(context);
}

int variant_serve(const struct mlpbench_services *services) {
    return variant_probe(services);
}
