/* Importing a framework takes seconds, so that waits for `create`: `list` has no need of it. */
#include "builtin.h"

#include "interpreter.h"

static const struct mlpbench_variant *script;

int variant_probe(const struct mlpbench_services *services) {
    struct interpreter interpreter;
    return interpreter_find(&interpreter, builtin_script.package, services);
}

int variant_create(const struct mlpbench_job *job, void **context) {
    if (!script)
        TRY(embed_load(&builtin_script, job->services, &script));
    return script->create(job, context);
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    return script->set_weights(context, weights);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    return script->train_epoch(context, order, count, rate, epoch);
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    return script->get_weights(context, weights);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    return script->evaluate(context, predictions);
}

int variant_together(void *context, uint32_t action, struct mlpbench_models *models) {
    return script->together(context, action, models);
}

int variant_answer(void *context, uint32_t request) {
    return script->answer(context, request);
}

void variant_destroy(void *context) {
    script->destroy(context);
}
