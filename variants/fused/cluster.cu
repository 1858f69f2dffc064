/* An epoch is one kernel, with a cluster of nine blocks for each 128 hidden units. Eight wide
 * blocks keep W1, and do the wide products a window of 64 rows at a time, with weights that are up
 * to two windows old. The serial block corrects their sums for every step since, as window.cuh
 * explains, and takes the steps one after another. So a step waits for no other multiprocessor but
 * the other serial blocks, and yet sees exactly the weights that plain SGD gives it. */
#include "cluster_serial.cuh"
#include "cluster_wide.cuh"

template <class F, int CLASS_TILES>
__global__ static void __launch_bounds__(THREADS_IF(HAS_CLUSTERS, CLUSTER_THREADS), 1)
    train_on_cluster(const __grid_constant__ cluster_work work) {
#if HAS_CLUSTERS
    const bool is_serial = cluster_rank() == work.wide_blocks;
    if (is_serial)
        serial_set_up<F>();
    else
        wide_set_up<F>(work);
    cluster_sync();
    if (is_serial)
        serial_run<F, CLASS_TILES>(work);
    else
        wide_run<F>(work);
    cluster_sync(); /* a block must outlive what it has sent */
#endif
}

/* Afterwards, since it would lengthen every turn. */
template <class F, int CLASS_TILES> __global__ static void score_windows(cluster_work work) {
    const size_t warp = blockIdx.x * TALLY_WARPS + warp_index(), halves = WINDOW / QUARTER;
    tally sums = {};
#pragma unroll 4
    for (size_t half = warp; half < work.plan.windows * halves;
         half += (size_t)gridDim.x * TALLY_WARPS) {
        const auto &brief = ((const window_brief<F> *)work.buffers.briefs)[half / halves];
        float4 z[CLASS_TILES];
        for (size_t c = 0; c < CLASS_TILES; c++)
            z[c] = work.logits_of<CLASS_TILES>(half)[c * WARP];
        score_row(sums, z, brief.slots[half % halves * QUARTER + lane_row()].label);
    }
    warp_store_tally(sums, &work.tallies[warp]);
}

struct cluster_kernels {
    void (*prepare)(epoch_work, window_plan, window_buffers);
    void (*train)(cluster_work), (*score)(cluster_work);
    size_t shared_bytes, brief_bytes;
    uint32_t most_turn_tiles, class_tiles;
};

template <class F, int CLASS_TILES> static const cluster_kernels *kernels_of() {
    static const cluster_kernels kernels = {prepare_windows<F>,
                                            train_on_cluster<F, CLASS_TILES>,
                                            score_windows<F, CLASS_TILES>,
                                            sizeof(cluster_shared<F>),
                                            sizeof(window_brief<F>),
                                            MOST_TURN_TILES<F>,
                                            CLASS_TILES};
    return &kernels;
}

static const cluster_kernels *kernels_for(const mlpbench_job *job) {
    return with_format(job->precision, [&](auto format) {
        using F = decltype(format);
        return job->classes <= TILE ? kernels_of<F, 1>() : kernels_of<F, CLASS_ROOM_TILES<F>>();
    });
}

bool cluster_has_options(const mlpbench_job *job) {
    return option_number(job, OPTION_CLUSTER_SIZE) != CLUSTER_BLOCKS;
}

static cluster_path path_for(const mlpbench_job *job) {
    const uint32_t blocks = option_number(job, OPTION_CLUSTER_SIZE);
    return {kernels_for(job), {}, divide_up<uint32_t>(job->hidden, (blocks - 1) * TILE), blocks};
}

static launch_shape shape_of(const cluster_path &path) {
    return {path.clusters * path.blocks, CLUSTER_THREADS, path.kernels->shared_bytes, path.blocks,
            path.clusters > 1};
}

/* Short turns let the two halves of a window follow each other round the cluster. But with more
 * clusters, each turn costs a trip through L2. */
static window_plan plan_for(const cluster_path &path, uint32_t inputs, uint32_t count,
                            uint32_t batch) {
    const bool long_turns = path.clusters > 1 && batch > HALF_TILES * TILE;
    const uint32_t tiles = batch <= TILE ? 1 : long_turns ? 2 * HALF_TILES : HALF_TILES;
    return window_plan_for(inputs, count, batch, at_most(tiles, path.kernels->most_turn_tiles));
}

const char *cluster_obstacle(const queue &on, const mlpbench_job *job) {
    static_assert(MOST_CHUNKS * TILE == 1040 && MOST_CLASS_TILES * TILE == 48 && MOST_CLUSTERS == 8,
                  "see the messages");
    if (!CLUSTERS_ARE_BUILT)
        return "a build with CUDA 12.1 or later";
    /* The weights for a step's third window would have some of its own update in them. */
    if (job->batch > 2 * WINDOW)
        return "a batch of at most 128";
    if (job->classes > MOST_CLASS_TILES * TILE || job->inputs >= MOST_CHUNKS * TILE)
        return "at most 1039 inputs and 48 classes";
    if (job->classes > TILE && job->precision == MLPBENCH_FP32)
        return "at most 16 classes in fp32";
    const cluster_path path = path_for(job);
    if (path.clusters > MOST_CLUSTERS)
        return "at most 1024 hidden units, or fewer with a smaller cluster_size";
    if (clusters_at_once(on, path.kernels->train, shape_of(path)) < path.clusters)
        return "a card and a build of compute capability 9.0, with room for all its clusters";
    return nullptr;
}

/* A step's time grows with its rows here, and with its units on the grid. These are the measured
 * crossings, for each number of clusters. */
bool cluster_is_faster(const mlpbench_job *job) {
    static const uint32_t most_batch[2][MOST_CLUSTERS] = {{96, 64, 128, 128, 128, 128, 128, 128},
                                                          {32, 48, 48, 64, 64, 64, 96, 96}};
    const uint32_t clusters = path_for(job).clusters;
    return clusters <= MOST_CLUSTERS &&
           job->batch <= most_batch[job->precision == MLPBENCH_FP32][clusters - 1];
}

int cluster_create(cluster_path *path, const queue &on, const mlpbench_job *job) {
    *path = path_for(job);
    const window_plan plan = plan_for(*path, job->inputs, job->train_count, job->batch);
    TRY(allow_shared_memory(on, path->kernels->prepare,
                            prepare_shared_bytes(layer_stride(job->inputs))));
    TRY(allow_shared_memory(on, path->kernels->score, 0));
    window_buffers *buffers = &path->buffers;
    TRY(device_allocate(on.gpu, &buffers->logits,
                        (size_t)plan.windows * (WINDOW / QUARTER) * path->kernels->class_tiles *
                            WARP));
    TRY(device_allocate(on.gpu, &buffers->pixels, (size_t)plan.windows * WINDOW * plan.chunks));
    TRY(device_allocate(on.gpu, (uint8_t **)&buffers->briefs,
                        plan.windows * path->kernels->brief_bytes));
    return device_allocate(on.gpu, &buffers->post, 1);
}

int cluster_enqueue_epoch(const cluster_path &path, const queue &on, const epoch_work &work) {
    const layer &first = work.net.first;
    const window_plan plan = plan_for(path, first.inputs, work.count, work.batch);
    TRY(launch(on, {plan.windows, PREPARE_THREADS, prepare_shared_bytes(first.stride)},
               path.kernels->prepare, work, plan, path.buffers));
    const cluster_work all = {work, plan, path.buffers, path.clusters, path.blocks - 1};
    TRY(launch(on, shape_of(path), path.kernels->train, all));
    return launch(on, {on.multiprocessors, TALLY_WARPS * WARP}, path.kernels->score, all);
}
