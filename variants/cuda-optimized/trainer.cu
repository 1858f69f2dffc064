/* V3's hooks. step.cuh has the usual step, and ablations.cuh what the options make of it. */
#include "ablations.cuh"
#include "step.cuh"

static void launch_prediction(const pipeline *base, image_rows some) {
    const trainer *self = (const trainer *)base;
    self->launch_forward(self, some.pixels, some.count);
    output_predict<usual><<<some.count, self->output_threads, logit_bytes(self), self->compute>>>(
        self->second, self->work.hidden, some.classes);
}

int variant_probe(const mlpbench_services *services) {
    return device_probe(services);
}

int variant_create(const mlpbench_job *job, void **context) {
    trainer *self;
    TRY(ablations_check(job));
    TRY(device_new_context(job, context, &self));
    TRY(pipeline_create(self, job, ablations_pipeline(job)));
    self->launch_prediction = launch_prediction;
    choose_usual_step(self);
    TRY(ablations_apply(self));
    TRY(device_wait(&self->gpu));
    return pipeline_predict(self);
}

int variant_set_weights(void *context, const mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    TRY(layers_set(&self->gpu, self->first, self->second, weights));
    return ablations_move_weights(self, false);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        mlpbench_epoch *epoch) {
    trainer *self = (trainer *)context;
    return pipeline_train(self, order, count, epoch, [&](const batch &rows) {
        return self->train_step(self, rows, (float)(-rate / rows.rows));
    });
}

int variant_get_weights(void *context, mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    TRY(ablations_move_weights(self, true));
    return layers_get(&self->gpu, self->first, self->second, weights);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    return pipeline_evaluate((trainer *)context, predictions);
}

int variant_answer(void *context, uint32_t request) {
    return pipeline_answer((trainer *)context, request);
}

void variant_destroy(void *context) {
    device_close(&((trainer *)context)->gpu);
    free(context);
}
