/* fused: the fastest that we can make on a GPU. A step is too small to pay for a launch, so an
 * epoch is one persistent kernel, of one of two kinds: see cluster.cu and grid.cu. */
#include "cluster.cuh"
#include "grid.cuh"

#include <string.h>

struct trainer {
    const mlpbench_job *job;
    device gpu;
    queue on;
    network net;
    uint8_t *train_pixels, *test_pixels;
    uint32_t *labels, *predictions;
    /* Kernels use these two where they lie, in pinned host memory, which saves an epoch two copies.
     */
    uint32_t *order;
    tallies sums;
    grid_path grid;
    cluster_path cluster; /* without kernels, unless it trains */
};

int variant_probe(const mlpbench_services *services) {
    /* It has one stream, and the driver would spend part of set-up on seven more work queues. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    return device_probe(services);
}

static int create_network(device *gpu, network *net, const mlpbench_job *job) {
    net->units = divide_up<uint32_t>(job->hidden, UNIT_MULTIPLE) * UNIT_MULTIPLE;
    net->class_room = divide_up<uint32_t>(job->classes, CLASS_MULTIPLE) * CLASS_MULTIPLE;
    net->first = {nullptr, job->inputs, job->hidden, layer_stride(job->inputs)};
    net->second = {nullptr, job->hidden, job->classes, layer_stride(net->units)};
    TRY(device_allocate(gpu, &net->first.weights, w1_room(*net)));
    return device_allocate(gpu, &net->second.weights, w2_room(*net));
}

/* In the layout of epoch_work::pixels. */
static int upload_pixels(trainer *self, uint8_t **to, const uint8_t *from, size_t rows) {
    const size_t inputs = self->net.first.inputs, stride = self->net.first.stride;
    TRY(device_allocate(&self->gpu, to, rows * stride));
    CUDA_TRY(&self->gpu,
             cudaMemcpy2D(*to, stride, from, inputs, inputs, rows, cudaMemcpyHostToDevice));
    CUDA_TRY(&self->gpu, cudaMemset2D(*to + inputs, stride, 255, 1, rows));
    return MLPBENCH_OK;
}

static int upload_data(trainer *self) {
    const mlpbench_job *job = self->job;
    TRY(upload_pixels(self, &self->train_pixels, job->train_pixels, job->train_count));
    TRY(upload_pixels(self, &self->test_pixels, job->test_pixels, job->test_count));
    TRY(device_upload(&self->gpu, &self->labels, job->train_labels, job->train_count));
    TRY(device_allocate(&self->gpu, &self->predictions, job->test_count));
    TRY(device_allocate_pinned(&self->gpu, &self->order, job->train_count));
    self->sums.count = self->on.multiprocessors * TALLY_WARPS;
    return device_allocate_pinned(&self->gpu, &self->sums.on_host, self->sums.count);
}

/* An option of one path picks that path, so that no cell has a setting which did nothing. */
static int choose_path(trainer *self) {
    const mlpbench_job *job = self->job;
    const bool needs_grid = option_is(job, OPTION_PATH, "grid") || grid_has_options(job);
    const bool needs_cluster = option_is(job, OPTION_PATH, "cluster") || cluster_has_options(job);
    if (needs_grid && needs_cluster)
        return job->services->decline(
            "it cannot take both paths: cluster_size is the cluster's, and "
            "forward_side, update_rows and update_order are the grid's");
    if (!needs_grid) {
        const char *obstacle = cluster_obstacle(self->on, job);
        if (!obstacle)
            TRY(cluster_create(&self->cluster, self->on, job));
        else if (needs_cluster)
            return job->services->decline("the cluster path needs %s", obstacle);
        else if (!CLUSTER_IS_BUILT)
            job->services->report_fact("cluster_needs", obstacle);
    }
    job->services->report_fact("path", self->cluster.kernels ? "cluster" : "grid");
    return MLPBENCH_OK;
}

int variant_create(const mlpbench_job *job, void **context) {
    trainer *self;
    TRY(device_new_context(job, context, &self));
    self->job = job;
    device *gpu = self->on.gpu = &self->gpu;
    int multiprocessors = 0;
    TRY(device_open(gpu, job->services));
    CUDA_TRY(gpu, cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    self->on.multiprocessors = multiprocessors;
    TRY(device_create_stream(gpu, &self->on.stream));
    TRY(choose_path(self));
    TRY(create_network(gpu, &self->net, job));
    TRY(grid_create(&self->grid, self->on, self->net, job, !self->cluster.kernels));
    TRY(upload_data(self));
    return device_wait(gpu);
}

int variant_set_weights(void *context, const mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    const network &net = self->net;
    /* A run that diverged leaves NaNs in the padding too. */
    CUDA_TRY(&self->gpu, cudaMemset(net.first.weights, 0, w1_room(net) * sizeof(float)));
    CUDA_TRY(&self->gpu, cudaMemset(net.second.weights, 0, w2_room(net) * sizeof(float)));
    return layers_set(&self->gpu, net.first, net.second, weights);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        mlpbench_epoch *epoch) {
    const trainer *self = (trainer *)context;
    const epoch_work work = {self->net, self->train_pixels, self->labels, self->order,
                             count,     self->job->batch,   (float)rate,  self->sums.on_host};
    memcpy(self->order, order, count * sizeof *order);
    TRY(self->cluster.kernels ? cluster_enqueue_epoch(self->cluster, self->on, work)
                              : grid_enqueue_epoch(self->grid, self->on, work));
    TRY(device_wait(&self->gpu));
    tallies_average(self->sums, count, epoch);
    return MLPBENCH_OK;
}

int variant_get_weights(void *context, mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return layers_get(&self->gpu, self->net.first, self->net.second, weights);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const trainer *self = (trainer *)context;
    const uint32_t count = self->job->test_count;
    TRY(grid_enqueue_predictions(self->grid, self->on, self->net, self->test_pixels, count,
                                 self->predictions));
    CUDA_TRY(&self->gpu,
             cudaMemcpyAsync(predictions, self->predictions, count * sizeof *predictions,
                             cudaMemcpyDeviceToHost, self->on.stream));
    return device_wait(&self->gpu);
}

void variant_destroy(void *context) {
    trainer *self = (trainer *)context;
    device_close(&self->gpu);
    free(self);
}
