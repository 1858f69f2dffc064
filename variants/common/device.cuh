/* The host side that CUDA variants share: errors, the probe, and resources that free themselves. */
#pragma once

#include "common/hooks.h"

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns from the calling function, which needs a `struct device *` to blame, if `call` fails. */
#define CUDA_TRY(device, call) TRY(device_check(device, call, #call))

enum { DEVICE_MOST_RESOURCES = 64 };

/* Starts zeroed. Everything made through it lasts until device_close(). */
struct device {
    const mlpbench_services *services;
    int compute_major;
    size_t allocated_bytes;
    int resource_count;
    struct {
        void *handle;
        cudaError_t (*release)(void *handle);
    } resources[DEVICE_MOST_RESOURCES];
};

static inline int device_check(const device *gpu, cudaError_t status, const char *call) {
    if (status == cudaSuccess)
        return MLPBENCH_OK;
    return gpu->services->fail("%s: %s", call, cudaGetErrorString(status));
}

/* A variant's context, zeroed. Release with free(). */
template <class T>
static int device_new_context(const mlpbench_job *job, void **context, T **made) {
    *context = *made = (T *)calloc(1, sizeof(T));
    if (*made)
        return MLPBENCH_OK;
    job->services->fail("out of host memory");
    return MLPBENCH_FAILED;
}

/* Declines a card that would get no code, or the slower code of an older generation. The list of
 * generations is that of make/gpu.mk. CUDA_FORCE_PTX_JIT=1 asks for such code, so as to test it. */
static inline int device_check_card(const mlpbench_services *services, int card) {
    static const int built[] = {__CUDA_ARCH_LIST__}; /* rising, and the last also as PTX */
    const int count = sizeof built / sizeof *built;
    const char *force_ptx = getenv("CUDA_FORCE_PTX_JIT");
    int major = 0, minor = 0;
    cudaError_t status = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, card);
    if (status == cudaSuccess)
        status = cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, card);
    if (status != cudaSuccess)
        return services->decline("no GPU: %s", cudaGetErrorString(status));
    const int own = 100 * major + 10 * minor;
    if (own < 750)
        return services->decline("the GPU has compute capability %d.%d, and 7.5 is the least",
                                 major, minor);
    const int generation = own >= 900 ? 900 : own >= 800 ? 800 : 750;
    const int least = force_ptx && *force_ptx == '1' ? 0 : generation;
    for (int i = 0; i < count; i++)
        if (built[i] >= least && built[i] <= own && (built[i] / 100 == major || i == count - 1))
            return MLPBENCH_OK;
    return services->decline("this build was made for other cards than this one, of compute "
                             "capability %d.%d; `make` builds for every card",
                             major, minor);
}

static inline int device_probe(const mlpbench_services *services) {
    int driver = 0, count = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        return services->decline(NO_DRIVER_REASON);
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        return services->decline("the NVIDIA driver supports CUDA %d.%d, and this build needs %d",
                                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (status != cudaSuccess)
        return services->decline("no GPU: %s", cudaGetErrorString(status));
    return device_check_card(services, 0);
}

static inline void device_report_version(const device *gpu, const char *name, int major,
                                         int minor) {
    char text[32];
    snprintf(text, sizeof text, "%d.%d", major, minor);
    gpu->services->report_fact(name, text);
}

static inline int device_open(device *gpu, const mlpbench_services *services, int card = 0) {
    cudaDeviceProp properties;
    gpu->services = services;
    CUDA_TRY(gpu, cudaSetDevice(card));
    CUDA_TRY(gpu, cudaGetDeviceProperties(&properties, card));
    gpu->compute_major = properties.major;
    services->report_fact("device", properties.name);
    device_report_version(gpu, "cuda_runtime", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    return device_check_card(services, card);
}

static inline int device_own(device *gpu, void *handle, cudaError_t (*release)(void *)) {
    if (gpu->resource_count == DEVICE_MOST_RESOURCES) {
        release(handle);
        return gpu->services->fail("more than %d CUDA resources", DEVICE_MOST_RESOURCES);
    }
    gpu->resources[gpu->resource_count++] = {handle, release};
    return MLPBENCH_OK;
}

static inline int device_own_memory(device *gpu, void *memory, size_t bytes) {
    gpu->allocated_bytes += bytes;
    gpu->services->report_metric("peak_device_bytes", (double)gpu->allocated_bytes);
    return device_own(gpu, memory, cudaFree);
}

/* Zeroed. Like device_upload(), it may return before the device has finished: see device_wait(). */
template <class T> static int device_allocate(device *gpu, T **pointer, size_t count) {
    CUDA_TRY(gpu, cudaMalloc(pointer, count * sizeof(T)));
    TRY(device_own_memory(gpu, *pointer, count * sizeof(T)));
    CUDA_TRY(gpu, cudaMemset(*pointer, 0, count * sizeof(T)));
    return MLPBENCH_OK;
}

template <class T> static int device_upload(device *gpu, T **pointer, const T *from, size_t count) {
    TRY(device_allocate(gpu, pointer, count));
    CUDA_TRY(gpu, cudaMemcpy(*pointer, from, count * sizeof(T), cudaMemcpyHostToDevice));
    return MLPBENCH_OK;
}

template <class T> static int device_allocate_pinned(device *gpu, T **pointer, size_t count) {
    CUDA_TRY(gpu, cudaMallocHost(pointer, count * sizeof(T)));
    return device_own(gpu, *pointer, cudaFreeHost);
}

template <class T> static int device_allocate_pageable(device *gpu, T **pointer, size_t count) {
    *pointer = (T *)calloc(count, sizeof(T));
    if (!*pointer)
        return gpu->services->fail("out of host memory");
    return device_own(gpu, *pointer, [](void *own) { return free(own), cudaSuccess; });
}

static inline int device_create_stream(device *gpu, cudaStream_t *stream) {
    CUDA_TRY(gpu, cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
    return device_own(gpu, *stream, [](void *own) { return cudaStreamDestroy((cudaStream_t)own); });
}

static inline int device_create_event(device *gpu, cudaEvent_t *event) {
    CUDA_TRY(gpu, cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    return device_own(gpu, *event, [](void *own) { return cudaEventDestroy((cudaEvent_t)own); });
}

/* Waits for every stream, and reports any launch that failed. */
static inline int device_wait(const device *gpu) {
    CUDA_TRY(gpu, cudaGetLastError());
    CUDA_TRY(gpu, cudaDeviceSynchronize());
    return MLPBENCH_OK;
}

/* Runs use(), with `counts[i]` floats at each `*pointers[i]` that exist only for that long. */
template <size_t N, class Use>
static int device_with_buffers(const device *gpu, float **const (&pointers)[N],
                               const size_t (&counts)[N], Use use) {
    size_t made = 0;
    int status = MLPBENCH_OK;
    while (made < N && status == MLPBENCH_OK) {
        status = device_check(gpu, cudaMalloc(pointers[made], counts[made] * sizeof(float)),
                              "cudaMalloc");
        made += status == MLPBENCH_OK;
    }
    status = status == MLPBENCH_OK ? use() : status;
    status = status == MLPBENCH_OK ? device_wait(gpu) : status;
    while (made > 0)
        cudaFree(*pointers[--made]);
    return status;
}

static inline void device_close(device *gpu) {
    while (gpu->resource_count-- > 0)
        gpu->resources[gpu->resource_count].release(gpu->resources[gpu->resource_count].handle);
}

/* Worked out in T. 32 bits cost a kernel fewer instructions. */
template <class T = size_t, class Count, class Size>
__host__ __device__ static inline T divide_up(Count count, Size size) {
    return ((T)count + (T)size - 1) / (T)size;
}

static inline uint32_t at_most(uint32_t count, uint32_t most) {
    return count < most ? count : most;
}
