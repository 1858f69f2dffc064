#pragma once

#include "common/requests.cuh"
#include "common/storage/on_gpu.cuh"
#include "kernels.cuh"

#include <cublas_v2.h>

#define BLAS_TRY(device, call)                                                                     \
    do {                                                                                           \
        cublasStatus_t blas_status = (call);                                                       \
        if (blas_status != CUBLAS_STATUS_SUCCESS)                                                  \
            return (device)->services->fail("%s: %s", #call, cublasGetStatusString(blas_status));  \
    } while (0)

/* Full batches, and the short last one of each count that the job announces; or its requests. */
enum { MOST_GRAPHS = 8 };

/* Matrices are row-major, with a row for each sample. `void *` ones hold operands. */
struct trainer {
    const mlpbench_job *job;
    const struct format *operands;
    device gpu;
    cudaStream_t stream;
    cublasHandle_t blas;
    product_layer first, second;

    uint8_t *train_pixels;
    image_rows images;
    storage pixels, activations; /* with a codec, the first replaces train_pixels */
    uint32_t *train_labels, *order;
    progress *at;
    tallies sums;

    uint32_t most_rows, logit_stride;
    void *inputs;                /* rows of first.stride */
    void *hidden, *hidden_error; /* rows of second.stride */
    float *hidden_sums;          /* the same: a product's result, in either direction */
    float *logits;               /* rows of logit_stride */
    void *output_error;          /* the same */

    struct {
        uint32_t rows;
        cudaGraphExec_t graph;
    } steps[MOST_GRAPHS];
    cudaGraphExec_t predictions[MOST_GRAPHS]; /* of the test images, or of each request */
};

/* One precision: how cuBLAS is to multiply, and functions that put work on the trainer's stream. */
struct format {
    uint32_t precision;
    int least_compute_major;
    size_t operand_bytes;
    cudaDataType type;
    cublasComputeType_t compute;
    int (*enqueue_step)(const trainer *self, uint32_t rows);
    int (*enqueue_predictions)(const trainer *self, image_rows all);
    void (*enqueue_update)(const trainer *self, uint32_t rows);
};

const format *format_for(uint32_t precision);
