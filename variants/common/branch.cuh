/* A stream that leaves the main one for a while. Work put on it between a fork and a join comes
 * after all that the trunk had at the fork, and before all that the trunk gets after the join. */
#pragma once

#include "common/device.cuh"

struct branch {
    cudaStream_t trunk, stream;
    cudaEvent_t forked, joined;
};

/* One that is not `separate` is the trunk itself, and costs nothing. */
static inline int branch_create(device *gpu, branch *made, cudaStream_t trunk, bool separate) {
    made->trunk = made->stream = trunk;
    if (!separate)
        return MLPBENCH_OK;
    TRY(device_create_stream(gpu, &made->stream));
    TRY(device_create_event(gpu, &made->forked));
    return device_create_event(gpu, &made->joined);
}

static inline int branch_fork(const device *gpu, const branch &side) {
    if (side.stream != side.trunk) {
        CUDA_TRY(gpu, cudaEventRecord(side.forked, side.trunk));
        CUDA_TRY(gpu, cudaStreamWaitEvent(side.stream, side.forked, 0));
    }
    return MLPBENCH_OK;
}

static inline int branch_join(const device *gpu, const branch &side) {
    if (side.stream != side.trunk) {
        CUDA_TRY(gpu, cudaEventRecord(side.joined, side.stream));
        CUDA_TRY(gpu, cudaStreamWaitEvent(side.trunk, side.joined, 0));
    }
    return MLPBENCH_OK;
}
