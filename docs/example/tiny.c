/* A whole mlpbench plugin: cc -O2 -shared -fPIC -I PREFIX/include tiny.c -o tiny.so -lm */
#include <math.h>
#include <mlpbench/variant.h>
#include <stdlib.h>
#include <string.h>

static const struct mlpbench_job *job; /* a process runs one job at a time */
static size_t I, H, C, B1, W2, B2, N;  /* the layers' sizes, and where b1, W2 and b2 start in the N weights */
static double *w, *next, *h, *z;       /* the weights, those after this step, and both layers' sums */

static uint32_t forward(const uint8_t *x) {
    uint32_t best = 0;
    memcpy(h, w + B1, H * sizeof *h), memcpy(z, w + B2, C * sizeof *z);
    for (size_t i = 0; i < I; i++)
        for (size_t j = 0; j < H && x[i]; j++) h[j] += w[j * I + i] * x[i] / 255;
    for (size_t n = 0; n < C * H; n++) z[n / H] += w[W2 + n] * fmax(h[n % H], 0);
    for (uint32_t c = 0; c < C; c++) best = z[c] > z[best] ? c : best;
    return best;
}

static int train_epoch(void *self, const uint32_t *order, uint32_t count, double rate, struct mlpbench_epoch *epoch) {
    epoch->loss = epoch->accuracy = 0;
    for (uint32_t k = 0; k < count; k++) {
        const uint8_t *x = job->train_pixels + order[k] * I;
        uint32_t label = job->train_labels[order[k]], best = forward(x);
        double step = -rate / fmin(job->batch, count - (k - k % job->batch)), top = z[best], sum = 0;
        for (size_t c = 0; c < C; c++) sum += exp(z[c] - top);
        epoch->loss += (log(sum) + top - z[label]) / count;
        epoch->accuracy += (double)(best == label) / count;
        for (size_t c = 0; c < C; c++) z[c] = step * (exp(z[c] - top) / sum - (c == label)), next[B2 + c] += z[c];
        for (size_t j = 0; j < H; j++) {
            if (h[j] <= 0) continue;
            double error = 0;
            for (size_t c = 0; c < C; c++) error += w[W2 + c * H + j] * z[c], next[W2 + c * H + j] += z[c] * h[j];
            for (size_t i = 0; i < I; i++) next[j * I + i] += error * x[i] / 255;
            next[B1 + j] += error;
        }
        if ((k + 1) % job->batch == 0 || k + 1 == count) memcpy(w, next, N * sizeof *w);
    }
    return MLPBENCH_OK;
}

static int create(const struct mlpbench_job *given, void **self) {
    job = given, I = job->inputs, H = job->hidden, C = job->classes;
    B1 = H * I, W2 = B1 + H, B2 = W2 + C * H, N = B2 + C;
    if (!(*self = w = calloc(2 * N + H + C, sizeof *w))) return job->services->fail("out of memory");
    next = w + N, h = next + N, z = h + H;
    return MLPBENCH_OK;
}

static int set_weights(void *self, const struct mlpbench_weights *from) {
    memcpy(w, from->w1, N * sizeof *w), memcpy(next, w, N * sizeof *w);
    return MLPBENCH_OK;
}

static int get_weights(void *self, struct mlpbench_weights *to) {
    memcpy(to->w1, w, N * sizeof *w);
    return MLPBENCH_OK;
}

static int evaluate(void *self, uint32_t *predictions) {
    for (size_t row = 0; row < job->test_count; row++) predictions[row] = forward(job->test_pixels + row * I);
    return MLPBENCH_OK;
}

/* clang-format off */
const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1, .name = "tiny", .precisions = MLPBENCH_FP64, .default_precision = MLPBENCH_FP64,
    .create = create, .set_weights = set_weights, .train_epoch = train_epoch, .get_weights = get_weights,
    .evaluate = evaluate, .destroy = free};
