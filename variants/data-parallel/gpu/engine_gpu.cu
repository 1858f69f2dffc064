/* cuBLAS on the default stream. It is loaded at run time, so that the variant's CPU half works on a
 * machine that has no CUDA. The kernels touch each value once, and their time is that of a launch.
 */
#include "common/device.cuh"
#include "data-parallel/engine.h"

#include <cublas_v2.h>
#include <dlfcn.h>

#define TEXT_OF(number) #number
#define LIBRARY_OF(major) "libcublas.so." TEXT_OF(major)

enum { BLOCK = 256 };

static device gpu;
static int first_failure;
static cublasHandle_t handle;
static decltype(cublasCreate_v2) *create_handle;
static decltype(cublasDestroy_v2) *destroy_handle;
static decltype(cublasSgemm_v2) *sgemm;

static int open_cublas(const mlpbench_job *job, int local_rank) {
    int cards = 0;
    TRY(device_probe(job->services));
    void *library = dlopen(LIBRARY_OF(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
    if (!library || !(*(void **)&create_handle = dlsym(library, "cublasCreate_v2")) ||
        !(*(void **)&destroy_handle = dlsym(library, "cublasDestroy_v2")) ||
        !(*(void **)&sgemm = dlsym(library, "cublasSgemm_v2")))
        return job->services->decline("a library that it needs is missing (%s)", dlerror());
    cudaGetDeviceCount(&cards);
    TRY(device_open(&gpu, job->services, cards > 0 ? local_rank % cards : 0));
    cublasStatus_t status = create_handle(&handle);
    return status ? job->services->fail("cannot start cuBLAS: status %d", status) : MLPBENCH_OK;
}

static int make_twin(const void *host, size_t bytes, void **twin) {
    return device_upload(&gpu, (uint8_t **)twin, (const uint8_t *)host, bytes);
}

static void note(cudaError_t status, const char *call) {
    if (!first_failure)
        first_failure = device_check(&gpu, status, call);
}

static void copy(void *to, const void *from, size_t bytes) {
    note(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

static int stride_of(matrix of) {
    return (int)(of.by_column ? of.rows : of.columns);
}

/* cuBLAS stores by column, so a result that is stored by row is asked for as its transpose. */
static void multiply(matrix c, matrix a, matrix b, float keep) {
    const float one = 1;
    matrix left = c.by_column ? a : matrix_transposed(b);
    matrix right = c.by_column ? b : matrix_transposed(a);
    cublasStatus_t status =
        sgemm(handle, left.by_column ? CUBLAS_OP_N : CUBLAS_OP_T,
              right.by_column ? CUBLAS_OP_N : CUBLAS_OP_T, (int)left.rows, (int)right.columns,
              (int)left.columns, &one, left.values, stride_of(left), right.values, stride_of(right),
              &keep, c.values, stride_of(c));
    if (status && !first_failure)
        first_failure = gpu.services->fail("cublasSgemm: status %d", status);
}

__device__ static inline size_t thread_index() {
    return (size_t)blockIdx.x * BLOCK + threadIdx.x;
}

__global__ static void gather_kernel(matrix input, const uint8_t *pixels, const uint32_t *order) {
    size_t row = thread_index() / input.columns, column = thread_index() % input.columns;
    if (row < input.rows)
        input.values[thread_index()] =
            (float)pixels[(order ? order[row] : row) * input.columns + column] / 255;
}

__global__ static void gate_kernel(float *values, const float *gates, size_t count) {
    if (thread_index() < count && gates[thread_index()] <= 0)
        values[thread_index()] = 0;
}

__global__ static void add_kernel(float *to, const float *from, size_t count) {
    if (thread_index() < count)
        to[thread_index()] += from[thread_index()];
}

static void gather(matrix input, const uint8_t *pixels, const uint32_t *order, size_t) {
    gather_kernel<<<divide_up(input.rows * input.columns, BLOCK), BLOCK>>>(input, pixels, order);
}

static void gate(matrix gated, const float *gates) {
    size_t count = gated.rows * gated.columns;
    gate_kernel<<<divide_up(count, BLOCK), BLOCK>>>(gated.values, gates, count);
}

static void add(float *to, const float *from, size_t count) {
    add_kernel<<<divide_up(count, BLOCK), BLOCK>>>(to, from, count);
}

static int wait_for_card() {
    return first_failure ? first_failure : device_wait(&gpu);
}

static void close_cublas() {
    if (handle)
        destroy_handle(handle);
    device_close(&gpu);
}

const engine engine_gpu = {open_cublas, make_twin, copy,          multiply,    gather,
                           gate,        add,       wait_for_card, close_cublas};
