/* An epoch is one kernel of nine blocks. Eight wide blocks keep W1, and do the wide products a
 * window of 64 rows at a time, with weights that are up to two windows old. The serial block
 * corrects their sums for every step since, as window.cuh explains, and takes the steps one after
 * another. So no step waits for another multiprocessor, and yet each sees exactly the weights that
 * plain SGD gives it. */
#include "cluster_serial.cuh"
#include "cluster_wide.cuh"

/* A FULL cluster's size is known to the compiler. */
template <class F, int TILES, bool FULL>
__global__ static void __launch_bounds__(CLUSTER_THREADS, 1)
    train_on_cluster(const __grid_constant__ cluster_work work) {
#if __CUDA_ARCH__ >= 900 && CLUSTER_IS_BUILT
    const uint32_t wide_blocks = FULL ? (uint32_t)WIDE_BLOCKS : gridDim.x - 1;
    if (blockIdx.x == wide_blocks)
        serial_set_up();
    else
        wide_set_up(work);
    cluster_sync();
    if (blockIdx.x == wide_blocks)
        serial_run<F, TILES>(work, wide_blocks);
    else
        wide_run<F>(work, wide_blocks);
    cluster_sync(); /* a block must outlive what it has sent */
#endif
}

struct cluster_kernels {
    void (*prepare)(epoch_work, window_plan, window_buffers);
    void (*train)(cluster_work);
};

template <class F, bool FULL> static const cluster_kernels *kernels_of(uint32_t batch) {
    static const cluster_kernels kernels[] = {{prepare_windows<F>, train_on_cluster<F, 1, FULL>},
                                              {prepare_windows<F>, train_on_cluster<F, 2, FULL>},
                                              {prepare_windows<F>, train_on_cluster<F, 4, FULL>}};
    return &kernels[(batch > TILE) + (batch > 2 * TILE)];
}

bool cluster_has_options(const mlpbench_job *job) {
    return option_number(job, OPTION_CLUSTER_SIZE) != CLUSTER_BLOCKS;
}

template <class F> static const cluster_kernels *kernels_in(const mlpbench_job *job) {
    return cluster_has_options(job) ? kernels_of<F, false>(job->batch)
                                    : kernels_of<F, true>(job->batch);
}

static const cluster_kernels *kernels_for(const mlpbench_job *job) {
    return job->precision == MLPBENCH_FP16 ? kernels_in<fp16>(job) : kernels_in<bf16>(job);
}

static launch_shape cluster_shape(uint32_t blocks) {
    launch_shape shape = {blocks, CLUSTER_THREADS, sizeof(cluster_shared), {}};
    shape.attribute.id = cudaLaunchAttributeClusterDimension;
    shape.attribute.val.clusterDim = {blocks, 1, 1};
    return shape;
}

/* Only clusters of 8 are promised, and cards differ in their shared memory, so it asks. */
static bool allow_cluster(const queue &on, void (*train)(cluster_work), uint32_t blocks) {
    launch_shape shape = cluster_shape(blocks);
    const cudaLaunchConfig_t config = launch_config(on, &shape);
    cudaFuncAttributes compiled;
    int clusters = 0;
    const bool allowed =
        !cudaFuncGetAttributes(&compiled, train) && compiled.ptxVersion >= 90 &&
        !cudaFuncSetAttribute(train, cudaFuncAttributeNonPortableClusterSizeAllowed, 1) &&
        !cudaFuncSetAttribute(train, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              sizeof(cluster_shared)) &&
        !cudaOccupancyMaxActiveClusters(&clusters, train, &config) && clusters > 0;
    cudaGetLastError(); /* a refusal is an answer, and must not be taken later for a fault */
    return allowed;
}

const char *cluster_obstacle(const queue &on, const mlpbench_job *job) {
    static_assert(WIDE_BLOCKS * TILE == 128 && MOST_CHUNKS * TILE == 832, "see the messages");
    if (!CLUSTER_IS_BUILT)
        return "a build with CUDA 12.1 or later";
    if (job->precision == MLPBENCH_FP32)
        return "fp16 or bf16";
    /* The weights for a step's third window would have some of its own update in them. */
    if (job->batch > 2 * WINDOW)
        return "a batch of at most 128";
    if (job->hidden > WIDE_BLOCKS * TILE || job->classes > TILE ||
        job->inputs >= MOST_CHUNKS * TILE)
        return "at most 831 inputs, 128 hidden units and 16 classes";
    const uint32_t blocks = option_number(job, OPTION_CLUSTER_SIZE);
    if (job->hidden > (blocks - 1) * TILE)
        return "a cluster_size of one block, and another for each 16 hidden units";
    if (!allow_cluster(on, kernels_for(job)->train, blocks))
        return "a card and a build of compute capability 9.0, with room for a cluster of that size";
    return nullptr;
}

int cluster_create(cluster_path *path, const queue &on, const mlpbench_job *job) {
    const window_plan plan = window_plan_for(job->inputs, job->train_count, job->batch);
    const size_t slots = (size_t)plan.windows * WINDOW;
    path->kernels = kernels_for(job);
    path->blocks = option_number(job, OPTION_CLUSTER_SIZE);
    CUDA_TRY(on.gpu, cudaFuncSetAttribute(path->kernels->prepare,
                                          cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          (int)prepare_shared_bytes(layer_stride(job->inputs))));
    TRY(device_allocate(on.gpu, &path->buffers.pixels, slots * plan.chunks));
    TRY(device_allocate(on.gpu, &path->buffers.briefs, plan.windows));
    return device_allocate(on.gpu, &path->buffers.logits, slots * TILE);
}

int cluster_enqueue_epoch(const cluster_path &path, const queue &on, const epoch_work &work) {
    const layer &first = work.net.first;
    const window_plan plan = window_plan_for(first.inputs, work.count, work.batch);
    TRY(launch(on, {plan.windows, PREPARE_THREADS, prepare_shared_bytes(first.stride), {}},
               path.kernels->prepare, work, plan, path.buffers));
    TRY(launch(on, cluster_shape(path.blocks), path.kernels->train,
               cluster_work{work, plan, path.buffers}));
    return launch(on, {on.multiprocessors, TALLY_WARPS * WARP, 0, {}}, score_windows, work, plan,
                  path.buffers);
}
