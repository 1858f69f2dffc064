/* What CUDA variants share for cells with task = infer. */
#pragma once

#include "common/device.cuh"

static inline size_t requests_bytes(const mlpbench_job *job) {
    return (size_t)job->requests->count * job->requests->rows * job->inputs;
}

/* Pins some of the harness's memory, and gives the address that kernels have for it. */
template <class T> static int device_pin(device *gpu, T **on_device, T *on_host, size_t count) {
    CUDA_TRY(gpu, cudaHostRegister((void *)on_host, count * sizeof(T), cudaHostRegisterMapped));
    TRY(device_own(gpu, (void *)on_host, cudaHostUnregister));
    CUDA_TRY(gpu, cudaHostGetDevicePointer((void **)on_device, (void *)on_host, 0));
    return MLPBENCH_OK;
}

/* Images on the device, and room for their classes. */
struct image_rows {
    uint8_t *pixels;
    uint32_t *classes;
    uint32_t count;
};

/* The job's test images, or else room for its requests, which then cross the bus by copies. */
static inline int images_create(device *gpu, image_rows *made, const mlpbench_job *job) {
    const mlpbench_requests *requests = job->requests;
    made->count = requests ? requests->rows : job->test_count;
    const size_t bytes = (size_t)made->count * job->inputs;
    TRY(device_allocate(gpu, &made->classes, made->count));
    if (!requests)
        return device_upload(gpu, &made->pixels, job->test_pixels, bytes);
    uint32_t *answers = nullptr;
    const uint8_t *pixels = nullptr;
    TRY(device_pin(gpu, &answers, requests->answers, made->count));
    if (requests->on_device)
        return device_upload(gpu, &made->pixels, requests->pixels, requests_bytes(job));
    TRY(device_pin(gpu, &pixels, requests->pixels, requests_bytes(job)));
    return device_allocate(gpu, &made->pixels, bytes);
}

/* Puts a request on the stream: its copy in, predict(its images), and the answers' copy out. */
template <class Predict>
static int requests_enqueue(const device *gpu, const mlpbench_job *job, image_rows images,
                            uint32_t request, cudaStream_t stream, Predict predict) {
    const size_t bytes = (size_t)images.count * job->inputs;
    if (job->requests->on_device)
        images.pixels += request * bytes;
    else
        CUDA_TRY(gpu, cudaMemcpyAsync(images.pixels, request_pixels(job, request), bytes,
                                      cudaMemcpyHostToDevice, stream));
    TRY(predict(images));
    CUDA_TRY(gpu, cudaMemcpyAsync(job->requests->answers, images.classes,
                                  images.count * sizeof(uint32_t), cudaMemcpyDeviceToHost, stream));
    return MLPBENCH_OK;
}
