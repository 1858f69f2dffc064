/* A step is two regions, since each costs an allocation, a copy, a launch and a wait. GCC makes a
 * team a block, a thread a warp and a simd loop its lanes. A warp takes one sample in the first
 * region and one row of weights in the second, so nothing is shared and every sum has a fixed
 * order. Neighbouring lanes read neighbouring weights. The length of a warp's chain of loads bounds
 * both. */
#include "regions.h"

#include <math.h>
#include <omp.h>

/* libgomp gives each warp 128 KiB of stack, and allocates them anew for every region once they come
 * to more than 128 MiB. */
enum { WARPS = 8, MOST_TEAMS = 128 };

#define OVER_WARPS(rows)                                                                           \
    PRAGMA(omp target teams distribute parallel for num_teams(teams_for(rows))                     \
           thread_limit(WARPS) firstprivate(network, batch))
#define PRAGMA(words) _Pragma(#words)

__attribute__((unused)) static int teams_for(size_t rows) {
    return rows < (size_t)WARPS * MOST_TEAMS ? (int)((rows + WARPS - 1) / WARPS) : MOST_TEAMS;
}

bool regions_are_offloaded(void) {
    int is_host = 1;
#pragma omp target map(from : is_host)
    is_host = omp_is_initial_device();
    return !is_host;
}

#pragma omp declare target

static const uint8_t *pixels_of(const struct network *network, const struct batch *batch,
                                size_t row) {
    return batch->pixels + (batch->order ? batch->order[row] : row) * network->inputs;
}

/* Returns the class with the largest logit. */
static uint32_t forward(const struct network *network, const uint8_t *pixels, size_t row) {
    size_t inputs = network->inputs, hidden = network->hidden, classes = network->classes;
    const float *w1 = network->w1, *w2 = network->w2;
    float *activations = network->activations + row * hidden;
    float *logits = network->logits + row * classes;
#pragma omp simd
    for (size_t h = 0; h < hidden; h++) {
        float sum = 0;
        for (size_t i = 0; i < inputs; i++)
            sum += (float)pixels[i] * w1[i * hidden + h];
        sum = sum / 255 + w1[inputs * hidden + h];
        activations[h] = sum < 0 ? 0 : sum;
    }
#pragma omp simd
    for (size_t c = 0; c < classes; c++) {
        float sum = w2[c * (hidden + 1) + hidden];
        for (size_t h = 0; h < hidden; h++)
            sum += activations[h] * w2[c * (hidden + 1) + h];
        logits[c] = sum;
    }
    uint32_t best = 0;
    for (uint32_t c = 1; c < classes; c++)
        best = logits[c] > logits[best] ? c : best;
    return best;
}

static void find_errors(const struct network *network, const struct batch *batch, size_t row,
                        float scale) {
    size_t hidden = network->hidden, classes = network->classes;
    const float *w2 = network->w2, *activations = network->activations + row * hidden;
    const float *logits = network->logits + row * classes;
    float *errors = network->errors + row * classes;
    float *hidden_errors = network->hidden_errors + row * hidden;
    double *tally = network->tallies + 2 * row;
    uint32_t best = forward(network, pixels_of(network, batch, row), row);
    uint32_t label = batch->labels[batch->order[row]];
    float largest = logits[best], total = 0;
    for (size_t c = 0; c < classes; c++)
        total += expf(logits[c] - largest);
#pragma omp simd
    for (size_t c = 0; c < classes; c++) {
        errors[c] = scale * (expf(logits[c] - largest) / total - (c == label ? 1.0F : 0.0F));
        if (c == label) { /* one lane, where code outside a simd loop runs in all */
            tally[0] += logf(total) + largest - logits[c];
            tally[1] += best == label;
        }
    }
#pragma omp simd
    for (size_t h = 0; h < hidden; h++) {
        float sum = 0;
        for (size_t c = 0; c < classes; c++)
            sum += errors[c] * w2[c * (hidden + 1) + h];
        hidden_errors[h] = activations[h] > 0 ? sum : 0;
    }
}

static void update_first_layer(const struct network *network, const struct batch *batch, size_t i) {
    size_t inputs = network->inputs, hidden = network->hidden, rows = batch->rows;
    const uint8_t *pixels = batch->pixels + i;
    const uint32_t *order = batch->order;
    const float *errors = network->hidden_errors;
    float *weights = network->w1 + i * hidden;
#pragma omp simd
    for (size_t h = 0; h < hidden; h++) {
        float sum = 0;
        for (size_t row = 0; row < rows; row++)
            sum +=
                (i < inputs ? (float)pixels[order[row] * inputs] : 255) * errors[row * hidden + h];
        weights[h] += sum / 255;
    }
}

static void update_second_layer(const struct network *network, size_t rows, size_t c) {
    size_t hidden = network->hidden, classes = network->classes;
    const float *activations = network->activations, *errors = network->errors + c;
    float *weights = network->w2 + c * (hidden + 1);
#pragma omp simd
    for (size_t h = 0; h <= hidden; h++) {
        float sum = 0;
        for (size_t row = 0; row < rows; row++)
            sum += (h < hidden ? activations[row * hidden + h] : 1) * errors[row * classes];
        weights[h] += sum;
    }
}

#pragma omp end declare target

void regions_find_errors(struct network network, struct batch batch, float scale) {
    OVER_WARPS(batch.rows)
    for (size_t row = 0; row < batch.rows; row++)
        find_errors(&network, &batch, row, scale);
}

void regions_update(struct network network, struct batch batch) {
    size_t rows = network.inputs + 1 + network.classes;
    OVER_WARPS(rows)
    for (size_t row = 0; row < rows; row++) {
        if (row <= network.inputs)
            update_first_layer(&network, &batch, row);
        else
            update_second_layer(&network, batch.rows, row - network.inputs - 1);
    }
}

void regions_predict(struct network network, struct batch batch) {
    OVER_WARPS(batch.rows)
    for (size_t row = 0; row < batch.rows; row++)
        batch.predictions[row] = forward(&network, pixels_of(&network, &batch, row), row);
}
