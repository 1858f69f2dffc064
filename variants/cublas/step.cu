/* The arithmetic of V6: five cuBLAS products a step, with small kernels between them. */
#include "trainer.cuh"

struct operand {
    const void *values;
    uint32_t stride;
    bool transposed;
};

/* result[rows][columns] = left * right, row-major. cuBLAS is column-major, where the same memory
 * holds the transposes, so it is asked for right * left. */
static int multiply(const trainer *self, operand left, operand right, float *result,
                    uint32_t stride, uint32_t rows, uint32_t columns, uint32_t depth) {
    const float one = 1, zero = 0;
    cudaDataType type = self->operands->type;
    BLAS_TRY(&self->gpu,
             cublasGemmEx(self->blas, right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                          left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)columns, (int)rows,
                          (int)depth, &one, right.values, type, (int)right.stride, left.values,
                          type, (int)left.stride, &zero, result, CUDA_R_32F, (int)stride,
                          self->operands->compute, CUBLAS_GEMM_DEFAULT));
    return MLPBENCH_OK;
}

static size_t blocks_for(size_t rows, size_t row_threads) {
    return divide_up(rows * row_threads, BLOCK);
}

/* From pixels to logits that lack their bias. */
template <class T>
static int enqueue_forward(const trainer *self, const uint8_t *pixels, const progress *at,
                           uint32_t rows) {
    const product_layer &first = self->first, &second = self->second;
    dense_rows<T> inputs = {(T *)self->inputs, rows, first.stride};
    if (!at || !storage_read(self->pixels, {self->order, &at->next_row}, 255, inputs, self->stream))
        gather<<<blocks_for(rows, first.stride), BLOCK, 0, self->stream>>>(
            first, pixels, self->order, at, rows, inputs.values);
    TRY(multiply(self, {self->inputs, first.stride, false}, {first.operand, first.stride, true},
                 self->hidden_sums, second.stride, rows, first.outputs, first.inputs));
    bias_relu<<<blocks_for(rows, second.stride), BLOCK, 0, self->stream>>>(
        first, second, self->hidden_sums, rows, (T *)self->hidden);
    return multiply(self, {self->hidden, second.stride, false},
                    {second.operand, second.stride, true}, self->logits, self->logit_stride, rows,
                    second.outputs, second.inputs);
}

template <class T> static void enqueue_update(const trainer *self, uint32_t rows) {
    size_t blocks = blocks_for(1, layer_size(self->first) + layer_size(self->second));
    apply_gradients<T>
        <<<blocks, BLOCK, 0, self->stream>>>(self->first, self->second, self->at, rows);
}

/* Over whole padded rows, which takes in the biases and keeps the product's shape aligned. */
static int enqueue_gradient(const trainer *self, const product_layer &of, const void *errors,
                            uint32_t error_stride, const void *inputs, uint32_t rows) {
    return multiply(self, {errors, error_stride, true}, {inputs, of.stride, false}, of.gradient,
                    of.stride, of.outputs, of.stride, rows);
}

template <class T> static int enqueue_step(const trainer *self, uint32_t rows) {
    const product_layer &second = self->second;
    dense_rows<T> hidden = {(T *)self->hidden, rows, second.stride};
    TRY(enqueue_forward<T>(self, self->train_pixels, self->at, rows));
    storage_write(self->activations, hidden, self->stream);
    softmax_error<<<blocks_for(rows, WARP), BLOCK, 0, self->stream>>>(
        second, self->logits, self->logit_stride, self->train_labels, self->order, self->at, rows,
        (T *)self->output_error, self->sums.on_device);
    TRY(multiply(self, {self->output_error, self->logit_stride, false},
                 {second.operand, second.stride, false}, self->hidden_sums, second.stride, rows,
                 second.inputs, second.outputs));
    storage_read(self->activations, {}, 1, hidden, self->stream);
    relu_backward<<<blocks_for(rows, second.stride), BLOCK, 0, self->stream>>>(
        second, self->hidden_sums, (const T *)self->hidden, rows, (T *)self->hidden_error);
    TRY(enqueue_gradient(self, second, self->output_error, self->logit_stride, self->hidden, rows));
    TRY(enqueue_gradient(self, self->first, self->hidden_error, second.stride, self->inputs, rows));
    enqueue_update<T>(self, rows);
    return MLPBENCH_OK;
}

template <class T> static int enqueue_predictions(const trainer *self, image_rows all) {
    for (uint32_t row = 0; row < all.count; row += self->most_rows) {
        uint32_t rows = at_most(all.count - row, self->most_rows);
        TRY(enqueue_forward<T>(self, all.pixels + (size_t)row * self->job->inputs, nullptr, rows));
        predict<<<blocks_for(rows, WARP), BLOCK, 0, self->stream>>>(
            self->second, self->logits, self->logit_stride, rows, all.classes + row);
    }
    return MLPBENCH_OK;
}

template <class T>
static constexpr format format_of(uint32_t precision, int least_compute_major, cudaDataType type,
                                  cublasComputeType_t compute) {
    return {precision,       least_compute_major,    sizeof(T),        type, compute,
            enqueue_step<T>, enqueue_predictions<T>, enqueue_update<T>};
}

const format *format_for(uint32_t precision) {
    static const format formats[] = {
        format_of<float>(MLPBENCH_FP32, 7, CUDA_R_32F, CUBLAS_COMPUTE_32F),
        format_of<float>(MLPBENCH_TF32, 8, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32),
        format_of<__half>(MLPBENCH_FP16, 7, CUDA_R_16F, CUBLAS_COMPUTE_32F),
        format_of<__nv_bfloat16>(MLPBENCH_BF16, 8, CUDA_R_16BF, CUBLAS_COMPUTE_32F),
    };
    for (const format &each : formats)
        if (each.precision == precision)
            return &each;
    return nullptr;
}
