#include "trainer.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct trainer {
    const struct mlpbench_job *job;
    const char *fault;
    size_t inputs, hidden, classes, units_used;
    size_t b1, w2, b2, count; /* offsets into a set of weights, which starts with W1 */
    float *weights, *previous, *operands, *gradient, *input, *activation, *logits;
    int resets, epochs; /* the check is the first reset, and the timed training the second */
    uint32_t precision, *order;
    float brightest;
    bool cuts_short;
};

static bool has(const struct trainer *self, const char *fault) {
    return strcmp(self->fault, fault) == 0;
}

/* tf32 is cut short, as tensor cores may do; the others round to nearest. */
static float narrow(const struct trainer *self, float value) {
    uint32_t precision = self->precision, bits;
    if (precision == MLPBENCH_FP32)
        return value;
    if (precision == MLPBENCH_FP16 && fabsf(value) < 0x1p-14F)
        return rintf(value * 0x1p24F) * 0x1p-24F;
    uint32_t dropped = precision == MLPBENCH_BF16 ? 0xffff : 0x1fff;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + (self->cuts_short ? 0 : dropped / 2 + 1)) & ~dropped;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

int trainer_create(const struct mlpbench_job *job, const char *fault, void **context) {
    size_t inputs = job->inputs, hidden = job->hidden, classes = job->classes;
    size_t b1 = hidden * inputs, w2 = b1 + hidden, b2 = w2 + classes * hidden, count = b2 + classes;
    size_t floats = 4 * count + inputs + hidden + classes;
    struct trainer *self =
        calloc(1, sizeof *self + floats * sizeof(float) + job->train_count * sizeof(uint32_t));
    if (!self)
        return job->services->fail("out of memory");
    float *values = (float *)(self + 1), *rest = values + 4 * count;
    *self = (struct trainer){job,
                             fault,
                             inputs,
                             hidden,
                             classes,
                             hidden,
                             b1,
                             w2,
                             b2,
                             count,
                             values,
                             values + count,
                             values + 2 * count,
                             values + 3 * count,
                             rest,
                             rest + inputs,
                             rest + inputs + hidden,
                             .precision = job->precision,
                             .order = (uint32_t *)(values + floats)};
    if (has(self, "fp16_operands") || has(self, "tf32_operands"))
        self->precision = has(self, "fp16_operands") ? MLPBENCH_FP16 : MLPBENCH_TF32;
    self->cuts_short = self->precision == MLPBENCH_TF32 || has(self, "bf16_cut_short");
    self->brightest = has(self, "pixel_256") ? 256 : 255;
    if (has(self, "half_units"))
        self->units_used = hidden / 2;
    *context = self;
    return MLPBENCH_OK;
}

static void copy_weights(struct trainer *self, const struct mlpbench_weights *other, bool inwards) {
    double *arrays[] = {other->w1, other->b1, other->w2, other->b2};
    size_t starts[] = {0, self->b1, self->w2, self->b2, self->count};
    for (size_t a = 0; a < (has(self, "partial_weights") && !inwards ? 3U : 4U); a++) {
        for (size_t i = starts[a]; i < starts[a + 1]; i++) {
            if (inwards)
                self->previous[i] = self->weights[i] = (float)arrays[a][i - starts[a]];
            else
                arrays[a][i - starts[a]] = self->weights[i];
        }
    }
}

int trainer_set_weights(void *context, const struct mlpbench_weights *weights) {
    struct trainer *self = context;
    self->epochs = 0;
    if (self->resets++ == 0 || !has(self, "keeps_training"))
        copy_weights(self, weights, true);
    return MLPBENCH_OK;
}

int trainer_get_weights(void *context, struct mlpbench_weights *weights) {
    struct trainer *self = context;
    if (has(self, "nan") || (has(self, "late_nan") && self->resets > 1))
        self->weights[self->b1 - 1] = NAN;
    copy_weights(self, weights, false);
    return MLPBENCH_OK;
}

static void take_operands(struct trainer *self, const float *weights) {
    for (size_t i = 0; i < self->count; i++) {
        bool is_bias = (i >= self->b1 && i < self->w2) || i >= self->b2;
        self->operands[i] = is_bias ? weights[i] : narrow(self, weights[i]);
    }
}

/* Pixels are exact in every format, so the 1/255 is applied to the sum. */
static uint32_t forward(struct trainer *self, const uint8_t *pixels) {
    const float *w = self->operands;
    for (size_t i = 0; i < self->inputs; i++)
        self->input[i] = pixels[i];
    for (size_t h = 0; h < self->units_used; h++) {
        float sum = 0;
        for (size_t i = 0; i < self->inputs; i++)
            sum += w[h * self->inputs + i] * self->input[i];
        self->activation[h] = narrow(self, fmaxf(sum / self->brightest + w[self->b1 + h], 0));
    }
    uint32_t best = 0;
    for (uint32_t c = 0; c < self->classes; c++) {
        self->logits[c] = w[self->b2 + c];
        for (size_t h = 0; h < self->hidden; h++)
            self->logits[c] += w[self->w2 + c * self->hidden + h] * self->activation[h];
        best = self->logits[c] > self->logits[best] ? c : best;
    }
    return best;
}

static void add_sample(struct trainer *self, uint32_t row, struct mlpbench_epoch *sums) {
    uint32_t label = self->job->train_labels[row];
    uint32_t best = forward(self, self->job->train_pixels + row * self->inputs);
    float *error = self->logits, largest = error[best], sum = 0;
    for (size_t c = 0; c < self->classes; c++)
        sum += expf(error[c] - largest);
    sums->loss += logf(sum) + largest - error[label];
    sums->accuracy += best == label;
    for (size_t c = 0; c < self->classes; c++) {
        error[c] = narrow(self, expf(error[c] - largest) / sum - (float)(c == label));
        self->gradient[self->b2 + c] += error[c];
    }
    bool transposes = has(self, "w2_transposed"), ignores_relu = has(self, "relu_ignored");
    for (size_t h = 0; h < self->hidden; h++) {
        bool is_last = h + 1 == self->hidden;
        if ((self->activation[h] <= 0 && !ignores_relu) || (is_last && has(self, "stuck_unit")))
            continue;
        float back = 0;
        for (size_t c = 0; c < self->classes; c++) {
            size_t at = transposes ? h * self->classes + c : c * self->hidden + h;
            back += self->operands[self->w2 + at] * error[c];
            self->gradient[self->w2 + c * self->hidden + h] += error[c] * self->activation[h];
        }
        back = narrow(self, is_last && has(self, "eager_unit") ? 3 * back : back);
        self->gradient[self->b1 + h] += back;
        for (size_t i = 0; i < self->inputs; i++)
            self->gradient[h * self->inputs + i] += back / self->brightest * self->input[i];
    }
}

static void step(struct trainer *self, const uint32_t *rows, uint32_t count, double rate,
                 struct mlpbench_epoch *sums) {
    take_operands(self, has(self, "stale") ? self->previous : self->weights);
    if (!has(self, "gradient_kept"))
        memset(self->gradient, 0, self->count * sizeof(float));
    for (uint32_t k = 0; k < count; k++)
        add_sample(self, rows[k], sums);
    if (has(self, "no_bias_update")) {
        memset(self->gradient + self->b1, 0, self->hidden * sizeof(float));
        memset(self->gradient + self->b2, 0, self->classes * sizeof(float));
    }
    if (has(self, "w2_freezes") && self->resets > 1 && self->epochs > 1)
        memset(self->gradient + self->w2, 0, (self->b2 - self->w2) * sizeof(float));
    uint32_t divisor = has(self, "no_mean")         ? 1
                       : has(self, "short_by_full") ? self->job->batch
                                                    : count;
    float scale = (float)(rate / divisor *
                          (has(self, "rate_high")  ? 1.1
                           : has(self, "rate_low") ? 0.9
                                                   : 1));
    memcpy(self->previous, self->weights, self->count * sizeof(float));
    for (size_t i = 0; i < self->count; i++)
        self->weights[i] -= scale * self->gradient[i];
}

int trainer_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    struct trainer *self = context;
    uint32_t batch = self->job->batch;
    /* The late faults spare the check before the clock, so that the other checks are tested. */
    bool is_late = self->resets > 1;
    for (uint32_t i = 0; i < count && !(is_late && self->epochs && has(self, "order_reused")); i++)
        self->order[i] = has(self, "order_ignored") ? i : order[i];
    order = self->order;
    if (is_late && has(self, "rows_lost"))
        count -= (count + 74) / 75;
    if (++self->epochs == 2 && is_late && has(self, "skip_half_epoch"))
        count /= 2;
    if (has(self, "drop_last_batch"))
        count = (count - 1) / batch * batch;
    epoch->loss = epoch->accuracy = 0;
    for (uint32_t first = 0; first < count; first += batch)
        step(self, order + first, count - first < batch ? count - first : batch, rate, epoch);
    epoch->loss *= (has(self, "false_loss") ? 0.5 : 1) / fmax(count, 1);
    epoch->accuracy /= fmax(count, 1);
    return MLPBENCH_OK;
}

int trainer_evaluate(void *context, uint32_t *predictions) {
    struct trainer *self = context;
    take_operands(self, self->weights);
    for (size_t row = 0; row < self->job->test_count / (has(self, "lazy_evaluate") ? 2 : 1); row++)
        predictions[row] = forward(self, self->job->test_pixels + row * self->inputs);
    return MLPBENCH_OK;
}

void trainer_destroy(void *context) {
    free(context);
}
