/* Launching kernels, and asking whether the card can take them. */
#pragma once

#include "common/softmax.cuh"

/* Where kernels go. */
struct queue {
    device *gpu;
    cudaStream_t stream;
    uint32_t multiprocessors;
};

struct launch_shape {
    uint32_t blocks, threads;
    size_t shared_bytes = 0;
    uint32_t cluster_size = 0;
    bool all_at_once = false; /* for blocks that wait for others, outside their cluster */
};

/* It must not be copied, since it points into itself. */
struct launch_config : cudaLaunchConfig_t {
    cudaLaunchAttribute attributes[2] = {};

    launch_config(const queue &on, const launch_shape &shape)
        : cudaLaunchConfig_t{shape.blocks, shape.threads, shape.shared_bytes,
                             on.stream,    attributes,    0} {
        unsigned count = 0;
        if (shape.cluster_size) {
            attributes[count].id = cudaLaunchAttributeClusterDimension;
            attributes[count++].val.clusterDim = {shape.cluster_size, 1, 1};
        }
        if (shape.all_at_once) {
            attributes[count].id = cudaLaunchAttributeCooperative;
            attributes[count++].val.cooperative = 1;
        }
        numAttrs = count;
    }
};

/* It also loads the kernel, which CUDA would otherwise do under the clock. */
template <class Kernel>
static int allow_shared_memory(const queue &on, Kernel kernel, size_t bytes) {
    CUDA_TRY(on.gpu,
             cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes));
    return MLPBENCH_OK;
}

/* CUDA 12.1 brought st.async, by which the blocks of a cluster send. */
#define CLUSTERS_ARE_BUILT (CUDART_VERSION >= 12010)

#if __CUDA_ARCH__ >= 900 && CLUSTERS_ARE_BUILT
#define HAS_CLUSTERS 1
#else
#define HAS_CLUSTERS 0
#endif

/* For a kernel whose body not every card gets. Where it has none, it takes only a warp. */
#define THREADS_IF(has_body, threads) ((has_body) ? (int)(threads) : (int)WARP)

/* How many clusters the card holds at once, or 0 if the kernel cannot run. Only clusters of 8 are
 * promised, and cards differ in their shared memory, so it asks. */
template <class Kernel>
static uint32_t clusters_at_once(const queue &on, Kernel kernel, launch_shape shape) {
    shape.all_at_once = false;
    const launch_config config(on, shape);
    cudaFuncAttributes compiled;
    int clusters = 0;
    const bool allowed =
        !cudaFuncGetAttributes(&compiled, kernel) && compiled.maxThreadsPerBlock > WARP &&
        !cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1) &&
        !cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              (int)shape.shared_bytes) &&
        !cudaOccupancyMaxActiveClusters(&clusters, kernel, &config);
    cudaGetLastError(); /* a refusal is an answer, and must not be taken later for a fault */
    return allowed ? clusters : 0;
}

template <class... Parameters, class... Arguments>
static int launch(const queue &on, const launch_shape &shape, void (*kernel)(Parameters...),
                  const Arguments &...arguments) {
    const launch_config config(on, shape);
    CUDA_TRY(on.gpu, cudaLaunchKernelEx(&config, kernel, arguments...));
    return MLPBENCH_OK;
}
