/* V4: V3's step, with operands rounded to fp16, bf16 or tf32 for the tensor cores.
 *
 * Two things keep that from costing accuracy. Weights and sums stay fp32, so that small updates add
 * up. And the errors are scaled up before they are rounded, so that fp16 does not lose the small
 * ones. The scale is fixed, since a dynamic one skips steps, and that is another workload. */
#include "common/options.h"
#include "kernels.cuh"
#include "options.h"

/* The loss is scaled by this times the batch's size. An output's error is then at most this, and a
 * hidden unit's can overflow fp16 only once a weight of W2 has grown to 128. */
#define LOSS_SCALE 256.0F

struct trainer : pipeline {
    bool master_weights, loss_scaling;
    float *logits; /* with as many rows as work.hidden */
    int (*train_step)(const trainer *self, const batch &rows, double rate);
    int (*predict)(const trainer *self);
};

static uint32_t tiles(uint32_t count) {
    return (uint32_t)divide_up(count, SIDE);
}

template <class Format>
static void launch_forward(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    dim3 blocks(tiles(rows), tiles(self->job->hidden));
    hidden_forward<Format><<<blocks, MOST_WARPS * WARP, 0, self->compute>>>(
        self->first, pixels, rows, self->work.hidden);
}

template <class Format, class T>
static void launch_update(const trainer *self, const layer &to, const T *inputs,
                          const float *errors, float error_scale, uint32_t rows, float step,
                          cudaStream_t stream) {
    dim3 blocks(tiles(to.inputs + 1), tiles(to.outputs));
    update_layer<Format><<<blocks, LEAST_WARPS * WARP, 0, stream>>>(
        to, as_inputs(inputs, rows, to.inputs), {errors, rows, to.outputs, to.outputs, error_scale},
        step, self->master_weights);
}

template <class Format> static int train_step(const trainer *self, const batch &rows, double rate) {
    float error_scale = self->loss_scaling ? LOSS_SCALE : 1.0F / (float)rows.rows;
    float step = (float)(-rate / rows.rows / error_scale);
    launch_forward<Format>(self, rows.pixels, rows.rows);
    output_backward<Format><<<tiles(rows.rows), SIDE * WARP, 0, self->compute>>>(
        self->second, rows, error_scale, self->logits, self->work, self->sums.on_device);
    TRY(branch_fork(&self->gpu, self->output_update));
    launch_update<Format>(self, self->first, rows.pixels, self->work.hidden_error, 1, rows.rows,
                          step * PIXEL_SCALE, self->compute);
    launch_update<Format>(self, self->second, self->work.hidden, self->work.output_error,
                          error_scale, rows.rows, step, self->output_update.stream);
    return branch_join(&self->gpu, self->output_update);
}

template <class Format> static int predict(const trainer *self) {
    return pipeline_predict(self, [&](const uint8_t *pixels, uint32_t rows, uint32_t *classes) {
        launch_forward<Format>(self, pixels, rows);
        output_predict<Format><<<tiles(rows), SIDE * WARP, 0, self->compute>>>(
            self->second, self->work.hidden, rows, self->logits, classes);
    });
}

/* What counts is the code that was loaded, which on a new card may be that for an old one. */
template <class Format> static int choose_format(trainer *self, int least_version) {
    cudaFuncAttributes loaded;
    CUDA_TRY(&self->gpu, cudaFuncGetAttributes(&loaded, hidden_forward<Format>));
    if (loaded.ptxVersion < least_version)
        return self->job->services->decline(
            "tf32 and bf16 need a card and a build of compute capability 8.0 or later");
    self->train_step = train_step<Format>;
    self->predict = predict<Format>;
    return MLPBENCH_OK;
}

static void read_options(trainer *self) {
    const mlpbench_job *job = self->job;
    self->master_weights = option_is_on(job, OPTION_MASTER_WEIGHTS);
    self->loss_scaling = option_is_on(job, OPTION_LOSS_SCALING);
    if (!self->master_weights || !self->loss_scaling)
        job->services->depart(self->loss_scaling     ? "no fp32 master weights"
                              : self->master_weights ? "no loss scaling"
                                                     : "no fp32 master weights or loss scaling");
}

int variant_probe(const mlpbench_services *services) {
    return device_probe(services);
}

int variant_create(const mlpbench_job *job, void **context) {
    trainer *self;
    TRY(device_new_context(job, context, &self));
    TRY(pipeline_create(self, job, pipeline_options()));
    TRY(job->precision == MLPBENCH_FP16   ? choose_format<fp16>(self, 75)
        : job->precision == MLPBENCH_BF16 ? choose_format<bf16>(self, 80)
                                          : choose_format<tf32>(self, 80));
    read_options(self);
    TRY(device_allocate(&self->gpu, &self->logits, (size_t)self->feed.buffer_rows * job->classes));
    TRY(device_wait(&self->gpu));
    return self->predict(self); /* CUDA loads a kernel at its first launch, which is setup */
}

int variant_set_weights(void *context, const mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return layers_set(&self->gpu, self->first, self->second, weights);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        mlpbench_epoch *epoch) {
    const trainer *self = (trainer *)context;
    return pipeline_train(self, order, count, epoch,
                          [&](const batch &rows) { return self->train_step(self, rows, rate); });
}

int variant_get_weights(void *context, mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return layers_get(&self->gpu, self->first, self->second, weights);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const trainer *self = (trainer *)context;
    TRY(self->predict(self));
    return pipeline_fetch_predictions(self, predictions);
}

void variant_destroy(void *context) {
    device_close(&((trainer *)context)->gpu);
    free(context);
}
