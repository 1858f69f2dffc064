/* What both paths are given: the network and the data, on the device. */
#pragma once

#include "common/layer.cuh"
#include "common/options.h"
#include "common/softmax.cuh"
#include "options.h"

enum { UNIT_MULTIPLE = 128, CLASS_MULTIPLE = 16, INPUT_MULTIPLE = 32 };

/* The layers have room for `units` hidden units and `class_room` classes. The extra weights are
 * zero and get no gradient, so no kernel needs to test for the edge of a matrix. */
struct network {
    layer first, second;
    uint32_t units, class_room;
};

__host__ __device__ static inline size_t w1_room(const network &net) {
    return (size_t)net.units * net.first.stride;
}

__host__ __device__ static inline size_t w2_room(const network &net) {
    return (size_t)net.class_room * net.second.stride;
}

struct epoch_work {
    network net;
    /* [row][net.first.stride]: the pixels, then 255 as the bias's input, then zeros. */
    const uint8_t *pixels;
    const uint32_t *labels, *order;
    uint32_t count, batch;
    float rate;
    tally *tallies; /* one for each of TALLY_WARPS warps on each multiprocessor */
};

enum { TALLY_WARPS = 8 };

/* Where kernels go. */
struct queue {
    device *gpu;
    cudaStream_t stream;
    uint32_t multiprocessors;
};

struct launch_shape {
    uint32_t blocks, threads;
    size_t shared_bytes;
    cudaLaunchAttribute attribute; /* zero for none */
};

static inline cudaLaunchConfig_t launch_config(const queue &on, launch_shape *shape) {
    return {shape->blocks, shape->threads,    shape->shared_bytes,
            on.stream,     &shape->attribute, shape->attribute.id != cudaLaunchAttributeIgnore};
}

template <class... Parameters, class... Arguments>
static int launch(const queue &on, launch_shape shape, void (*kernel)(Parameters...),
                  const Arguments &...arguments) {
    cudaLaunchConfig_t config = launch_config(on, &shape);
    CUDA_TRY(on.gpu, cudaLaunchKernelEx(&config, kernel, arguments...));
    return MLPBENCH_OK;
}

/* Stores the sum of all the lanes' tallies. */
__device__ static inline void warp_store_tally(tally sums, tally *to) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        sums.loss += __shfl_xor_sync(ALL_LANES, sums.loss, distance);
        sums.correct += __shfl_xor_sync(ALL_LANES, sums.correct, distance);
    }
    if (threadIdx.x % WARP == 0)
        *to = sums;
}
