/* Applies the options, by replacing parts of the usual step. With none set it changes nothing. */
#pragma once

#include "ablation_kernels.cuh"
#include "common/options.h"
#include "options.h"
#include "step.cuh"

/* For the kernels whose warps share out the inputs or the units, which want many. */
static uint32_t wide_threads(const trainer *self) {
    uint32_t chosen = option_number(self->job, OPTION_BLOCK_SIZE);
    return chosen ? chosen : (uint32_t)MOST_THREADS;
}

template <class How>
static void launch_unrolled(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    unrolled_forward<How><<<forward_blocks(self, rows), self->forward_threads, 0, self->compute>>>(
        self->first, pixels, rows, self->work.hidden);
}

template <class How>
static void launch_textured(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    texture_forward<How><<<forward_blocks(self, rows), self->forward_threads, 0, self->compute>>>(
        self->first, self->ablated.texture, pixels, rows, self->work.hidden);
}

template <class How>
static void launch_tiled(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    dim3 blocks(divide_up(rows, SHARED_SIDE), divide_up(self->job->hidden, SHARED_SIDE));
    tiled_forward<How><<<blocks, SHARED_THREADS, 0, self->compute>>>(self->first, pixels, rows,
                                                                     self->work.hidden);
}

template <class How>
static void launch_transposed(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    dim3 blocks(divide_up(rows, TILE), divide_up(self->job->hidden, WARP));
    transposed_forward<How><<<blocks, wide_threads(self), 0, self->compute>>>(
        self->first, self->ablated.by_input, pixels, rows, self->work.hidden);
}

static void launch_product_then_relu(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    size_t count = (size_t)rows * self->job->hidden;
    self->ablated.launch_product(self, pixels, rows);
    relu<<<divide_up(count, self->update_threads), self->update_threads, 0, self->compute>>>(
        self->work.hidden, count);
}

template <class How> static void launch_single(const trainer *self, const batch &rows) {
    forward_backward<How><<<rows.rows, wide_threads(self), 2 * logit_bytes(self), self->compute>>>(
        self->first, self->second, rows, self->work, self->sums.on_device);
}

static int update_transposed(const trainer *self, const batch &rows, float step) {
    dim3 blocks(divide_up(self->job->inputs + 1, TILE), divide_up(self->job->hidden, WARP));
    transposed_update<<<blocks, self->update_threads, 0, self->compute>>>(
        self->first, self->ablated.by_input, rows, self->work.hidden_error, step);
    return MLPBENCH_OK;
}

/* Each slice has its share of the hidden units. The first is on the compute stream itself. */
template <uint32_t OUTPUTS>
static int update_in_slices(const trainer *self, const batch &rows, float step) {
    const branch *slices = self->ablated.slices;
    dim3 all = update_blocks(self->first, OUTPUTS);
    uint32_t count = at_most(self->ablated.slice_count, all.y);
    for (uint32_t k = count; k-- > 0;) {
        uint32_t from = all.y * k / count, to = all.y * (k + 1) / count;
        TRY(branch_fork(&self->gpu, slices[k]));
        update_layer<OUTPUTS>
            <<<dim3(all.x, to - from), self->update_threads, 0, slices[k].stream>>>(
                self->first, from * OUTPUTS, rows.pixels, PIXEL_SCALE, self->work.hidden_error,
                rows.rows, step);
    }
    for (uint32_t k = 0; k < count; k++)
        TRY(branch_join(&self->gpu, slices[k]));
    return MLPBENCH_OK;
}

template <uint32_t OUTPUTS>
static int update_jointly(const trainer *self, const batch &rows, float step) {
    dim3 first = update_blocks(self->first, OUTPUTS), second = update_blocks(self->second);
    const activations &work = self->work;
    update_both<OUTPUTS>
        <<<first.x * first.y + second.x * second.y, self->update_threads, 0, self->compute>>>(
            self->first, self->second, rows.pixels, work.hidden, work.hidden_error,
            work.output_error, rows.rows, step);
    return MLPBENCH_OK;
}

static int train_step_allocating(trainer *self, const batch &rows, float step) {
    activations kept = self->work, *work = &self->work;
    size_t units = (size_t)rows.rows * self->job->hidden;
    int status =
        device_with_buffers(&self->gpu, {&work->hidden, &work->hidden_error, &work->output_error},
                            {units, units, (size_t)rows.rows * self->job->classes},
                            [&] { return train_step(self, rows, step); });
    *work = kept;
    return status;
}

template <class How> static void choose_kernels(trainer *self) {
    const mlpbench_job *job = self->job;
    self->launch_forward = option_is_on(job, OPTION_UNROLL)             ? launch_unrolled<How>
                           : option_is_on(job, OPTION_TEXTURE)          ? launch_textured<How>
                           : option_is_on(job, OPTION_SHARED_TILES)     ? launch_tiled<How>
                           : option_is_on(job, OPTION_TRANSPOSED)       ? launch_transposed<How>
                           : option_is(job, OPTION_FORWARD_TILE, "2x2") ? launch_forward<How, 2, 2>
                           : option_is(job, OPTION_FORWARD_TILE, "4x8") ? launch_forward<How, 4, 8>
                           : option_is(job, OPTION_FORWARD_TILE, "8x4") ? launch_forward<How, 8, 4>
                                                                        : launch_forward<How>;
    self->launch_errors =
        option_is_on(job, OPTION_SINGLE_KERNEL) ? launch_single<How> : launch_errors<How>;
}

template <class Base> static void choose_reduction(trainer *self) {
    if (option_is_on(self->job, OPTION_WARP_REDUCE))
        choose_kernels<Base>(self);
    else
        choose_kernels<no_shuffles<Base>>(self);
}

static void choose_activation(trainer *self) {
    if (option_is_on(self->job, OPTION_FUSED_RELU))
        return choose_reduction<usual>(self);
    choose_reduction<no_relu>(self);
    self->ablated.launch_product = self->launch_forward;
    self->launch_forward = launch_product_then_relu;
}

template <uint32_t OUTPUTS> static void choose_update(trainer *self) {
    bool in_slices = option_number(self->job, OPTION_STREAMS) > 3;
    self->update_hidden = in_slices ? update_in_slices<OUTPUTS> : update_hidden<OUTPUTS>;
    if (option_is_on(self->job, OPTION_JOINT_UPDATE))
        self->update_layers = update_jointly<OUTPUTS>;
}

static int create_texture(trainer *self) {
    device *gpu = &self->gpu;
    cudaResourceDesc memory = {};
    cudaTextureDesc reading = {};
    memory.resType = cudaResourceTypeLinear;
    memory.res.linear = {self->first.weights,
                         {32, 0, 0, 0, cudaChannelFormatKindFloat},
                         layer_size(self->first) * sizeof(float)};
    size_t most = 0;
    CUDA_TRY(gpu, cudaDeviceGetTexture1DLinearMaxWidth(&most, &memory.res.linear.desc, 0));
    if (layer_size(self->first) > most)
        return gpu->services->decline("W1 is larger than the %zu values of a texture", most);
    CUDA_TRY(gpu, cudaCreateTextureObject(&self->ablated.texture, &memory, &reading, nullptr));
    return device_own(gpu, &self->ablated.texture, [](void *own) {
        return cudaDestroyTextureObject(*(cudaTextureObject_t *)own);
    });
}

static int create_slices(trainer *self, uint32_t count) {
    self->ablated.slice_count = count;
    for (uint32_t k = 0; k < count; k++)
        TRY(branch_create(&self->gpu, &self->ablated.slices[k], self->compute, k > 0));
    return MLPBENCH_OK;
}

/* Declines options that would replace the same part of a step. */
static int ablations_check(const mlpbench_job *job) {
    int forwards = !option_is(job, OPTION_FORWARD_TILE, "4x4");
    for (int option = OPTION_SINGLE_KERNEL; option <= OPTION_UNROLL; option++)
        forwards += option_is_on(job, option);
    if (forwards > 1)
        return job->services->decline(
            "single_kernel, transposed, shared_tiles, texture, unroll and "
            "forward_tile each replace the hidden layer's kernel; turn on only one");
    if (option_is_on(job, OPTION_SINGLE_KERNEL) && !option_is_on(job, OPTION_FUSED_RELU))
        return job->services->decline("single_kernel cannot leave ReLU to another kernel");
    bool in_slices = option_number(job, OPTION_STREAMS) > 3;
    bool is_joint = option_is_on(job, OPTION_JOINT_UPDATE);
    if (option_is_on(job, OPTION_TRANSPOSED) &&
        (in_slices || is_joint || option_number(job, OPTION_UPDATE_TILE) != TILE))
        return job->services->decline("transposed has its own update, which takes at most 3 "
                                      "streams, and no update_tile or joint_update");
    if (is_joint && (in_slices || !option_is_on(job, OPTION_UPDATE_STREAM)))
        return job->services->decline("joint_update is one launch, so it takes at most 3 streams, "
                                      "and update_stream does not apply");
    return MLPBENCH_OK;
}

static pipeline_options ablations_pipeline(const mlpbench_job *job) {
    uint32_t streams = option_number(job, OPTION_STREAMS);
    pipeline_options options;
    options.pinned = option_is_on(job, OPTION_PINNED);
    options.double_buffer = option_is_on(job, OPTION_DOUBLE_BUFFER);
    options.update_stream = option_is_on(job, OPTION_UPDATE_STREAM) && streams >= 2;
    options.copy_stream = streams >= 3;
    return options;
}

static int ablations_apply(trainer *self) {
    const mlpbench_job *job = self->job;
    choose_activation(self);
    uint32_t outputs = option_number(job, OPTION_UPDATE_TILE);
    (outputs == 16  ? choose_update<16>
     : outputs == 8 ? choose_update<8>
                    : choose_update<TILE>)(self);
    if (uint32_t threads = option_number(job, OPTION_BLOCK_SIZE))
        self->forward_threads = self->output_threads = self->update_threads = threads;
    if (!option_is_on(job, OPTION_STATIC_BUFFERS))
        self->train_step = train_step_allocating;
    if (option_is_on(job, OPTION_TEXTURE))
        TRY(create_texture(self));
    if (option_is_on(job, OPTION_TRANSPOSED)) {
        self->update_hidden = update_transposed;
        TRY(device_allocate(&self->gpu, &self->ablated.by_input,
                            (job->inputs + 1) * by_input_stride(self->first)));
    }
    uint32_t streams = option_number(job, OPTION_STREAMS);
    return streams > 3 ? create_slices(self, streams - 2) : MLPBENCH_OK;
}

/* Weights cross in the usual layout. This moves W1 from that to any other, or `back`. */
static int ablations_move_weights(const trainer *self, bool back) {
    if (self->ablated.by_input)
        transpose<<<divide_up(layer_size(self->first), UPDATE_THREADS), UPDATE_THREADS>>>(
            self->first, self->ablated.by_input, back);
    return device_wait(&self->gpu);
}
