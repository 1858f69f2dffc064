/* A whole plugin, right and slow: nvcc -O2 -shared -Xcompiler -fPIC -I PREFIX/include tiny-cuda.cu -o tiny-cuda.so
 * Each thread makes one value, straight from global memory, and `mlpbench profile` shows what that costs. Try a warp
 * for each sum of `forward`, so that its loads coalesce; then tiles in shared memory, fewer launches, tensor cores. */
#include <mlpbench/variant.h>
#include <vector>

#define LAUNCH(kernel, count, ...) kernel<<<((count) + 127) / 128, 128>>>(count, __VA_ARGS__)
#define THREAD (blockIdx.x * (size_t)blockDim.x + threadIdx.x)

/* x[row][I], from the images that `order` names, or without it from the first ones. */
__global__ void gather(size_t count, float *x, const uint8_t *pixels, const uint32_t *order, size_t I) {
    if (THREAD < count) x[THREAD] = (float)pixels[order ? order[THREAD / I] * I + THREAD % I : THREAD] / 255;
}

/* y[row][outs], from one layer. Its weights are w[outs][ins], and then the biases. */
__global__ void forward(size_t count, float *y, const float *x, const float *w, size_t ins, size_t outs, bool relu) {
    if (THREAD >= count) return;
    float sum = w[outs * ins + THREAD % outs];
    for (size_t i = 0; i < ins; i++) sum += w[THREAD % outs * ins + i] * x[THREAD / outs * ins + i];
    y[THREAD] = relu && sum < 0 ? 0 : sum;
}

/* Each row's class. In training, also its loss, and its errors in place of its logits. */
__global__ void softmax(size_t count, float *logits, uint32_t *classes, float *losses, const uint32_t *labels,
                        const uint32_t *order, size_t C) {
    if (THREAD >= count) return;
    float *z = logits + THREAD * C, top = z[classes[THREAD] = 0], sum = 0;
    for (uint32_t c = 1; c < C; c++) top = z[c] > top ? z[classes[THREAD] = c] : top;
    if (!order) return;
    for (size_t c = 0; c < C; c++) sum += expf(z[c] - top);
    losses[THREAD] = logf(sum) + top - z[labels[order[THREAD]]];
    for (size_t c = 0; c < C; c++) z[c] = expf(z[c] - top) / sum - (float)(c == labels[order[THREAD]]);
}

/* e[row][H], the hidden layer's errors. */
__global__ void backward(size_t count, float *e, const float *h, const float *z, const float *w2, size_t H, size_t C) {
    if (THREAD >= count) return;
    e[THREAD] = 0;
    for (size_t c = 0; c < C && h[THREAD] > 0; c++) e[THREAD] += z[THREAD / H * C + c] * w2[c * H + THREAD % H];
}

/* One layer's step. A bias is a weight whose input is 1. */
__global__ void update(size_t count, float *w, const float *e, const float *x, size_t rows, size_t outs, float rate) {
    if (THREAD >= count) return;
    size_t ins = count / outs - 1, n = THREAD, biases = outs * ins, out = n < biases ? n / ins : n - biases;
    float sum = 0;
    for (size_t row = 0; row < rows; row++) sum += e[row * outs + out] * (n < biases ? x[row * ins + n % ins] : 1);
    w[n] -= rate / (float)rows * sum;
}

static const mlpbench_job *job;  /* a process runs one job at a time */
static size_t I, H, C, B, W2, N; /* the layers' sizes, the batch, and where layer 2 starts in the N weights */
static std::vector<void *> blocks;
static float *w, *x, *h, *z, *e, *losses; /* on the device, as are the next */
static uint8_t *train_pixels, *test_pixels;
static uint32_t *labels, *order, *classes;

template <class T> static void allocate(T *&block, size_t count, const T *from = nullptr) {
    if (cudaMalloc(&block, count * sizeof(T)) == cudaSuccess) blocks.push_back(block);
    if (from && block) cudaMemcpy(block, from, count * sizeof(T), cudaMemcpyHostToDevice);
}

/* Ends each hook: waits for the device, and reports any error. */
static int finish() {
    cudaError_t error = (cudaDeviceSynchronize(), cudaGetLastError());
    return error ? job->services->fail("CUDA: %s", cudaGetErrorString(error)) : MLPBENCH_OK;
}

static int probe(const mlpbench_services *services) {
    cudaError_t error = cudaSetDevice(0);
    return error ? services->decline("no GPU: %s", cudaGetErrorString(error)) : MLPBENCH_OK;
}

static int create(const mlpbench_job *given, void **self) {
    job = given, I = job->inputs, H = job->hidden, C = job->classes, B = job->batch;
    W2 = H * (I + 1), N = W2 + C * (H + 1), *self = &blocks;
    allocate(w, N), allocate(x, B * I), allocate(h, B * H), allocate(z, B * C), allocate(e, B * H);
    allocate(train_pixels, job->train_count * I, job->train_pixels), allocate(losses, job->train_count);
    allocate(test_pixels, job->test_count * I, job->test_pixels), allocate(classes, job->train_count + job->test_count);
    allocate(labels, job->train_count, job->train_labels), allocate(order, job->train_count);
    return finish();
}

static void infer(const uint8_t *pixels, const uint32_t *which, size_t first, size_t rows) {
    LAUNCH(gather, rows * I, x, pixels, which, I);
    LAUNCH(forward, rows * H, h, x, w, I, H, true);
    LAUNCH(forward, rows * C, z, h, w + W2, H, C, false);
    LAUNCH(softmax, rows, z, classes + first, which ? losses + first : nullptr, labels, which, C);
}

static int train_epoch(void *self, const uint32_t *given, uint32_t count, double rate, mlpbench_epoch *epoch) {
    cudaMemcpy(order, given, count * sizeof *order, cudaMemcpyHostToDevice);
    for (size_t first = 0, rows; (rows = count - first < B ? count - first : B); first += rows) {
        infer(train_pixels, order + first, first, rows);
        LAUNCH(backward, rows * H, e, h, z, w + W2, H, C);
        LAUNCH(update, N - W2, w + W2, z, h, rows, C, (float)rate);
        LAUNCH(update, W2, w, e, x, rows, H, (float)rate);
    }
    std::vector<float> loss(count);
    std::vector<uint32_t> guess(count);
    cudaMemcpy(loss.data(), losses, count * sizeof *losses, cudaMemcpyDeviceToHost);
    cudaMemcpy(guess.data(), classes, count * sizeof *classes, cudaMemcpyDeviceToHost);
    double sum = 0, right = 0;
    for (size_t k = 0; k < count; k++) right += guess[k] == job->train_labels[given[k]], sum += loss[k];
    epoch->loss = sum / count, epoch->accuracy = right / count;
    return finish();
}

static int set_weights(void *self, const mlpbench_weights *from) {
    cudaMemcpy(w, std::vector<float>(from->w1, from->w1 + N).data(), N * sizeof *w, cudaMemcpyHostToDevice);
    return finish();
}

static int get_weights(void *self, mlpbench_weights *to) {
    std::vector<float> narrow(N);
    cudaMemcpy(narrow.data(), w, N * sizeof *w, cudaMemcpyDeviceToHost);
    for (size_t n = 0; n < N; n++) to->w1[n] = narrow[n];
    return finish();
}

static int evaluate(void *self, uint32_t *predictions) {
    for (size_t first = 0, count = job->test_count; first < count; first += B)
        infer(test_pixels + first * I, nullptr, first, count - first < B ? count - first : B);
    cudaMemcpy(predictions, classes, job->test_count * sizeof *classes, cudaMemcpyDeviceToHost);
    return finish();
}

static void destroy(void *self) {
    for (; !blocks.empty(); blocks.pop_back()) cudaFree(blocks.back());
}

/* clang-format off */
const mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1, .name = "tiny-cuda", .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32, .probe = probe, .create = create, .set_weights = set_weights,
    .train_epoch = train_epoch, .get_weights = get_weights, .evaluate = evaluate, .destroy = destroy};
