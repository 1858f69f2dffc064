/* What every path is given: the network and the data, on the device. */
#pragma once

#include "common/layer.cuh"
#include "common/options.h"
#include "common/softmax.cuh"
#include "launch.cuh"
#include "options.h"

enum { UNIT_MULTIPLE = 128, CLASS_MULTIPLE = 16 };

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

/* Without its weights. */
static inline network network_of(const mlpbench_job *job) {
    const uint32_t units = divide_up<uint32_t>(job->hidden, UNIT_MULTIPLE) * UNIT_MULTIPLE;
    return {{nullptr, job->inputs, job->hidden, layer_stride(job->inputs)},
            {nullptr, job->hidden, job->classes, layer_stride(units)},
            units,
            divide_up<uint32_t>(job->classes, CLASS_MULTIPLE) * CLASS_MULTIPLE};
}

/* Model i, where `first` starts arrays of many. */
__host__ __device__ static inline network network_at(network first, size_t i) {
    first.first.weights += i * w1_room(first);
    first.second.weights += i * w2_room(first);
    return first;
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

/* Stores the sum of all the lanes' tallies. */
__device__ static inline void warp_store_tally(tally sums, tally *to) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        sums.loss += __shfl_xor_sync(ALL_LANES, sums.loss, distance);
        sums.correct += __shfl_xor_sync(ALL_LANES, sums.correct, distance);
    }
    if (threadIdx.x % WARP == 0)
        *to = sums;
}
