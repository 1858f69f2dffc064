/* fused: the fastest that we can make on a GPU. A step is too small to pay for a launch, so an
 * epoch is one persistent kernel: see cluster.cu and grid.cu, and crowd.cu for many models. */
#include "cluster.cuh"
#include "crowd.cuh"
#include "grid.cuh"
#include "inference.cuh"
#include "models.cuh"

#include <string.h>

struct trainer {
    const mlpbench_job *job;
    device gpu;
    queue on;
    model_store own, many;
    uint8_t *pixels;
    uint32_t *labels;
    /* Kernels use these two where they lie, in pinned host memory, which saves an epoch two copies.
     */
    uint32_t *order;
    tallies sums;
    /* A path that is not taken has no kernels. */
    cluster_path cluster;
    grid_path grid;
    crowd_path crowd;
    inference serving;
};

int variant_probe(const mlpbench_services *services) {
    /* It has one stream, and the driver would spend part of set-up on seven more work queues. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    return device_probe(services);
}

/* In the layout of epoch_work::pixels. */
static int upload_data(trainer *self) {
    const mlpbench_job *job = self->job;
    const size_t inputs = job->inputs, stride = self->own.first.first.stride,
                 rows = job->train_count;
    TRY(device_allocate(&self->gpu, &self->pixels, rows * stride));
    CUDA_TRY(&self->gpu, cudaMemcpy2D(self->pixels, stride, job->train_pixels, inputs, inputs, rows,
                                      cudaMemcpyHostToDevice));
    CUDA_TRY(&self->gpu, cudaMemset2D(self->pixels + inputs, stride, 255, 1, rows));
    TRY(device_upload(&self->gpu, &self->labels, job->train_labels, rows));
    TRY(device_allocate_pinned(&self->gpu, &self->order, rows));
    self->sums.count = self->on.multiprocessors * TALLY_WARPS;
    TRY(device_allocate_pinned(&self->gpu, &self->sums.on_host, self->sums.count));
    memset(self->sums.on_host, 0, self->sums.count * sizeof(tally));
    return MLPBENCH_OK;
}

static bool needs_grid(const mlpbench_job *job) {
    return option_is(job, OPTION_PATH, "grid") || grid_has_options(job);
}

static bool needs_cluster(const mlpbench_job *job) {
    return option_is(job, OPTION_PATH, "cluster") || cluster_has_options(job);
}

/* An option of one path picks that path, so that no cell has a setting which did nothing. */
static int choose_path(trainer *self) {
    const mlpbench_job *job = self->job;
    if (needs_grid(job) && needs_cluster(job))
        return job->services->decline(
            "it cannot take both paths: cluster_size is the cluster's, and "
            "forward_side, update_rows and update_order are the grid's");
    if (needs_cluster(job) || (!needs_grid(job) && cluster_is_faster(job))) {
        const char *obstacle = cluster_obstacle(self->on, job);
        if (!obstacle)
            TRY(cluster_create(&self->cluster, self->on, job));
        else if (needs_cluster(job))
            return job->services->decline("the cluster path needs %s", obstacle);
        else if (!CLUSTERS_ARE_BUILT)
            job->services->report_fact("cluster_needs", obstacle);
    }
    if (!self->cluster.kernels)
        TRY(grid_create(&self->grid, self->on, job));
    if (!needs_grid(job) && !needs_cluster(job))
        TRY(crowd_create(&self->crowd, self->on, job));
    job->services->report_fact("path", self->crowd.train       ? "crowd"
                                       : self->cluster.kernels ? "cluster"
                                                               : "grid");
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
    if (job->requests && (needs_grid(job) || needs_cluster(job)))
        return job->services->decline("its options are for training");
    TRY(models_create(&self->own, self->on, job, 1));
    if (job->most_models)
        TRY(models_create(&self->many, self->on, job, job->most_models));
    if (!job->requests) {
        TRY(choose_path(self));
        TRY(upload_data(self));
    }
    TRY(inference_create(&self->serving, self->on, self->own.first, job));
    return device_wait(gpu);
}

int variant_set_weights(void *context, const mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return models_set(self->own, self->on, weights->w1, 1);
}

int variant_get_weights(void *context, mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return models_get(self->own, self->on, weights->w1, 1);
}

static epoch_work work_for(const trainer *self, const network &net, uint32_t count, double rate) {
    return {net,   self->pixels,     self->labels, self->order,
            count, self->job->batch, (float)rate,  self->sums.on_host};
}

static int train(const trainer *self, const epoch_work &work, const uint32_t *order,
                 mlpbench_epoch *epoch) {
    memcpy(self->order, order, work.count * sizeof *order);
    TRY(self->cluster.kernels ? cluster_enqueue_epoch(self->cluster, self->on, work)
                              : grid_enqueue_epoch(self->grid, self->on, work));
    TRY(device_wait(&self->gpu));
    tallies_average(self->sums, work.count, epoch);
    return MLPBENCH_OK;
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        mlpbench_epoch *epoch) {
    const trainer *self = (trainer *)context;
    return train(self, work_for(self, self->own.first, count, rate), order, epoch);
}

int variant_together(void *context, uint32_t action, mlpbench_models *models) {
    const trainer *self = (trainer *)context;
    if (action == MLPBENCH_SET_WEIGHTS)
        return models_set(self->many, self->on, models->weights, models->count);
    if (action == MLPBENCH_GET_WEIGHTS)
        return models_get(self->many, self->on, models->weights, models->count);
    if (self->crowd.train)
        return crowd_train_epoch(self->crowd, self->on,
                                 work_for(self, self->many.first, models->rows, 0), models);
    for (size_t i = 0; i < models->count; i++) {
        mlpbench_epoch epoch = {};
        TRY(train(self,
                  work_for(self, network_at(self->many.first, i), models->rows, models->rates[i]),
                  &models->orders[i * models->rows], &epoch));
        models->losses[i] = epoch.loss;
        models->accuracies[i] = epoch.accuracy;
    }
    return MLPBENCH_OK;
}

int variant_start_requests(void *context) {
    trainer *self = (trainer *)context;
    return inference_start(&self->serving, self->on);
}

int variant_answer(void *context, uint32_t request) {
    trainer *self = (trainer *)context;
    return inference_answer(&self->serving, self->on, request);
}

int variant_stop_requests(void *context) {
    trainer *self = (trainer *)context;
    return inference_stop(&self->serving, self->on);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const trainer *self = (trainer *)context;
    TRY(variant_start_requests(context));
    TRY(variant_answer(context, 0));
    memcpy(predictions, self->serving.answers_on_host, self->job->test_count * sizeof *predictions);
    return MLPBENCH_OK;
}

void variant_destroy(void *context) {
    trainer *self = (trainer *)context;
    device_close(&self->gpu);
    free(self);
}
