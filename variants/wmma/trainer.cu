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
    bool master_weights, loss_scaling, joint_update;
    uint32_t forward_warps, update_warps;
    float *logits; /* with as many rows as work.hidden */
    int (*train_step)(const trainer *self, const batch &rows, double rate);
};

static uint32_t tiles(uint32_t count) {
    return (uint32_t)divide_up(count, SIDE);
}

template <class Format>
static void launch_forward(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    dim3 blocks(tiles(rows), tiles(self->job->hidden));
    hidden_forward<Format>
        <<<blocks, self->forward_warps * WARP, self->forward_warps * sizeof(scratch<Format>),
           self->compute>>>(self->first, pixels, rows, self->work.hidden);
}

template <class Format>
static int update_layers(const trainer *self, const layer_update<uint8_t> &first,
                         const layer_update<float> &second) {
    uint32_t threads = self->update_warps * WARP;
    size_t bytes = self->update_warps * sizeof(scratch<Format>);
    if (self->joint_update) {
        update_both<Format>
            <<<first.blocks() + second.blocks(), threads, bytes, self->compute>>>(first, second);
        return MLPBENCH_OK;
    }
    TRY(branch_fork(&self->gpu, self->output_update));
    update_layer<Format><<<first.blocks(), threads, bytes, self->compute>>>(first);
    update_layer<Format><<<second.blocks(), threads, bytes, self->output_update.stream>>>(second);
    return branch_join(&self->gpu, self->output_update);
}

template <class T>
static layer_update<T> update_of(const trainer *self, const layer &to, const T *inputs,
                                 const float *errors, float error_scale, uint32_t rows,
                                 float step) {
    return {to,
            as_inputs(inputs, rows, to.inputs),
            {errors, rows, to.outputs, to.outputs, error_scale},
            step,
            self->master_weights};
}

template <class Format> static int train_step(const trainer *self, const batch &rows, double rate) {
    const activations &work = self->work;
    float error_scale = self->loss_scaling ? LOSS_SCALE : 1.0F / (float)rows.rows;
    float step = (float)(-rate / rows.rows / error_scale);
    launch_forward<Format>(self, rows.pixels, rows.rows);
    output_backward<Format><<<tiles(rows.rows), SIDE * WARP, 0, self->compute>>>(
        self->second, rows, error_scale, self->logits, work, self->sums.on_device);
    return update_layers<Format>(self,
                                 update_of(self, self->first, rows.pixels, work.hidden_error, 1,
                                           rows.rows, step * PIXEL_SCALE),
                                 update_of(self, self->second, work.hidden, work.output_error,
                                           error_scale, rows.rows, step));
}

template <class Format> static void launch_prediction(const pipeline *base, image_rows some) {
    const trainer *self = (const trainer *)base;
    launch_forward<Format>(self, some.pixels, some.count);
    output_predict<Format><<<tiles(some.count), SIDE * WARP, 0, self->compute>>>(
        self->second, self->work.hidden, some.count, self->logits, some.classes);
}

/* What counts is the code that was loaded, which on a new card may be that for an old one. */
template <class Format> static int choose_format(trainer *self, int least_version) {
    cudaFuncAttributes loaded;
    CUDA_TRY(&self->gpu, cudaFuncGetAttributes(&loaded, hidden_forward<Format>));
    if (loaded.ptxVersion < least_version)
        return self->job->services->decline(
            "tf32 and bf16 need a card and a build of compute capability 8.0 or later");
    self->train_step = train_step<Format>;
    self->launch_prediction = launch_prediction<Format>;
    return MLPBENCH_OK;
}

static void read_options(trainer *self) {
    const mlpbench_job *job = self->job;
    self->master_weights = option_is_on(job, OPTION_MASTER_WEIGHTS);
    self->loss_scaling = option_is_on(job, OPTION_LOSS_SCALING);
    self->forward_warps = option_number(job, OPTION_FORWARD_WARPS);
    self->update_warps = option_number(job, OPTION_UPDATE_WARPS);
    self->joint_update = option_is_on(job, OPTION_JOINT_UPDATE);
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
    pipeline_options options;
    options.update_stream = option_is_on(job, OPTION_UPDATE_STREAM);
    if (option_is_on(job, OPTION_JOINT_UPDATE) && !options.update_stream)
        return job->services->decline(
            "joint_update is one launch, so update_stream does not apply");
    TRY(device_new_context(job, context, &self));
    TRY(pipeline_create(self, job, options));
    TRY(job->precision == MLPBENCH_FP16   ? choose_format<fp16>(self, 75)
        : job->precision == MLPBENCH_BF16 ? choose_format<bf16>(self, 80)
                                          : choose_format<tf32>(self, 80));
    read_options(self);
    TRY(device_allocate(&self->gpu, &self->logits, (size_t)self->feed.buffer_rows * job->classes));
    TRY(device_wait(&self->gpu));
    return pipeline_predict(self);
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
    return pipeline_evaluate((trainer *)context, predictions);
}

int variant_answer(void *context, uint32_t request) {
    return pipeline_answer((trainer *)context, request);
}

void variant_destroy(void *context) {
    device_close(&((trainer *)context)->gpu);
    free(context);
}
