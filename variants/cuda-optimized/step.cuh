/* V3: mini-batches, with the host feeding the device.
 *
 * The output layer's update has a stream of its own and overlaps the hidden layer's; the next step
 * waits for both, so no step sees stale weights. At small batches the host's launches, four kernels
 * and four event calls a step, bound the speed. */
#pragma once

#include "kernels.cuh"

enum { FORWARD_THREADS = 128, UPDATE_THREADS = 256, MOST_SLICES = 6 };

struct trainer : pipeline {
    uint32_t forward_threads, output_threads, update_threads;

    /* Each is the function below of the same name, unless ablations.cuh puts another here. */
    void (*launch_forward)(const trainer *self, const uint8_t *pixels, uint32_t rows);
    void (*launch_errors)(const trainer *self, const batch &rows);
    int (*update_hidden)(const trainer *self, const batch &rows, float step);
    int (*update_layers)(const trainer *self, const batch &rows, float step);
    int (*train_step)(trainer *self, const batch &rows, float step);

    struct { /* what only they use */
        void (*launch_product)(const trainer *self, const uint8_t *pixels, uint32_t rows);
        float *by_input;
        cudaTextureObject_t texture;
        uint32_t slice_count;
        branch slices[MOST_SLICES];
    } ablated;
};

template <uint32_t ROWS = TILE, uint32_t UNITS = TILE>
static size_t forward_blocks(const trainer *self, uint32_t rows) {
    size_t tiles = divide_up(rows, ROWS) * divide_up(self->job->hidden, UNITS);
    return divide_up(tiles * WARP, self->forward_threads);
}

static inline size_t logit_bytes(const trainer *self) {
    return sizeof(float) * self->job->classes;
}

template <class How, uint32_t ROWS = TILE, uint32_t UNITS = TILE>
static void launch_forward(const trainer *self, const uint8_t *pixels, uint32_t rows) {
    hidden_forward<How, ROWS, UNITS>
        <<<forward_blocks<ROWS, UNITS>(self, rows), self->forward_threads, 0, self->compute>>>(
            self->first, pixels, rows, self->work.hidden);
}

template <class How> static void launch_errors(const trainer *self, const batch &rows) {
    self->launch_forward(self, rows.pixels, rows.rows);
    output_backward<How><<<rows.rows, self->output_threads, 2 * logit_bytes(self), self->compute>>>(
        self->second, rows.labels, self->work, self->sums.on_device);
}

template <uint32_t OUTPUTS = TILE>
static int update_hidden(const trainer *self, const batch &rows, float step) {
    update_layer<OUTPUTS>
        <<<update_blocks(self->first, OUTPUTS), self->update_threads, 0, self->compute>>>(
            self->first, 0, rows.pixels, PIXEL_SCALE, self->work.hidden_error, rows.rows, step);
    return MLPBENCH_OK;
}

static int update_layers(const trainer *self, const batch &rows, float step) {
    TRY(branch_fork(&self->gpu, self->output_update));
    TRY(self->update_hidden(self, rows, step));
    update_layer<TILE>
        <<<update_blocks(self->second), self->update_threads, 0, self->output_update.stream>>>(
            self->second, 0, self->work.hidden, 1.0F, self->work.output_error, rows.rows, step);
    return branch_join(&self->gpu, self->output_update);
}

static int train_step(trainer *self, const batch &rows, float step) {
    self->launch_errors(self, rows);
    return self->update_layers(self, rows, step);
}

static void choose_usual_step(trainer *self) {
    self->forward_threads = FORWARD_THREADS;
    self->output_threads = at_most(self->job->classes, MOST_WARPS) * WARP;
    self->update_threads = UPDATE_THREADS;
    self->launch_forward = launch_forward<usual>;
    self->launch_errors = launch_errors<usual>;
    self->update_hidden = update_hidden<>;
    self->update_layers = update_layers;
    self->train_step = train_step;
}
