/* V6: the matrix products go to cuBLAS, in any of four precisions, on a stream of their own.
 *
 * The whole training set stays on the device. A step is ten small launches, which cost the host
 * more than they cost the device, so `create` records one step as a CUDA graph for each batch size
 * that will occur, and an epoch only replays them. */
#include "trainer.cuh"

/* cuBLAS would otherwise allocate a workspace inside each graph. This is the size that NVIDIA
 * recommends for Hopper. */
enum { WORKSPACE_BYTES = 32 << 20, EVALUATION_ROWS = 2048 };

int variant_probe(const mlpbench_services *services) {
    return device_probe(services);
}

static int allocate_operands(trainer *self, void **values, size_t count) {
    return device_allocate(&self->gpu, (uint8_t **)values, count * self->operands->operand_bytes);
}

static int create_layer(trainer *self, product_layer *made, uint32_t inputs, uint32_t outputs) {
    TRY(layer_create(&self->gpu, made, inputs, outputs));
    made->operand = made->weights;
    if (self->operands->operand_bytes < sizeof(float))
        TRY(allocate_operands(self, &made->operand, layer_size(*made)));
    return device_allocate(&self->gpu, &made->gradient, layer_size(*made));
}

static int create_activations(trainer *self) {
    const mlpbench_job *job = self->job;
    uint32_t evaluation_rows = at_most(job->test_count, EVALUATION_ROWS);
    size_t rows = self->most_rows = job->batch > evaluation_rows ? job->batch : evaluation_rows;
    self->logit_stride = layer_stride(job->classes);
    TRY(allocate_operands(self, &self->inputs, rows * self->first.stride));
    TRY(allocate_operands(self, &self->hidden, rows * self->second.stride));
    TRY(allocate_operands(self, &self->hidden_error, (size_t)job->batch * self->second.stride));
    TRY(allocate_operands(self, &self->output_error, (size_t)job->batch * self->logit_stride));
    TRY(device_allocate(&self->gpu, &self->hidden_sums, rows * self->second.stride));
    return device_allocate(&self->gpu, &self->logits, rows * self->logit_stride);
}

static int upload_data(trainer *self) {
    const mlpbench_job *job = self->job;
    device *gpu = &self->gpu;
    TRY(storage_on_gpu(gpu, &self->pixels, job, STORAGE_OF_PIXELS));
    TRY(storage_on_gpu(gpu, &self->activations, job, STORAGE_OF_ACTIVATIONS));
    if (!self->pixels.memory)
        TRY(device_upload(gpu, &self->train_pixels, job->train_pixels,
                          (size_t)job->train_count * job->inputs));
    TRY(device_upload(gpu, &self->train_labels, job->train_labels, job->train_count));
    TRY(device_allocate(gpu, &self->order, job->train_count));
    return tallies_create(gpu, &self->sums, job->batch);
}

static int start_blas(trainer *self) {
    device *gpu = &self->gpu;
    uint8_t *workspace = nullptr;
    int major = 0, minor = 0;
    TRY(device_create_stream(gpu, &self->stream));
    TRY(device_allocate(gpu, &workspace, WORKSPACE_BYTES));
    BLAS_TRY(gpu, cublasCreate(&self->blas));
    BLAS_TRY(gpu, cublasSetStream(self->blas, self->stream)); /* first: it resets the workspace */
    BLAS_TRY(gpu, cublasSetWorkspace(self->blas, workspace, WORKSPACE_BYTES));
    BLAS_TRY(gpu, cublasGetProperty(MAJOR_VERSION, &major));
    BLAS_TRY(gpu, cublasGetProperty(MINOR_VERSION, &minor));
    device_report_version(gpu, "cublas", major, minor);
    return MLPBENCH_OK;
}

template <class Enqueue>
static int record_graph(trainer *self, cudaGraphExec_t *made, Enqueue enqueue) {
    device *gpu = &self->gpu;
    cudaGraph_t graph = nullptr;
    CUDA_TRY(gpu, cudaStreamBeginCapture(self->stream, cudaStreamCaptureModeRelaxed));
    int enqueued = enqueue();
    cudaError_t captured = cudaStreamEndCapture(self->stream, &graph);
    if (graph)
        TRY(device_own(gpu, graph, [](void *own) { return cudaGraphDestroy((cudaGraph_t)own); }));
    TRY(enqueued);
    TRY(device_check(gpu, captured, "recording a graph"));
    CUDA_TRY(gpu, cudaGraphInstantiateWithFlags(made, graph, 0));
    TRY(device_own(gpu, *made,
                   [](void *own) { return cudaGraphExecDestroy((cudaGraphExec_t)own); }));
    CUDA_TRY(gpu, cudaGraphUpload(*made, self->stream));
    return MLPBENCH_OK;
}

/* The step of that many rows, or else the first free place, or else MOST_GRAPHS. */
static size_t find_step(const trainer *self, uint32_t rows) {
    size_t place = 0;
    while (place < MOST_GRAPHS && self->steps[place].rows && self->steps[place].rows != rows)
        place++;
    return place;
}

static int record_step(trainer *self, uint32_t rows) {
    size_t place = find_step(self, rows);
    if (place == MOST_GRAPHS)
        return self->job->services->decline("more than %d sizes of batch", MOST_GRAPHS);
    if (rows == 0 || self->steps[place].rows)
        return MLPBENCH_OK;
    self->steps[place].rows = rows;
    return record_graph(self, &self->steps[place].graph,
                        [&] { return self->operands->enqueue_step(self, rows); });
}

static int record_training(trainer *self) {
    const mlpbench_job *job = self->job;
    TRY(upload_data(self));
    TRY(device_wait(&self->gpu));
    TRY(record_step(self, job->batch));
    for (size_t i = 0; i < job->count_count; i++)
        TRY(record_step(self, job->counts[i] % job->batch));
    return record_graph(self, self->predictions,
                        [&] { return self->operands->enqueue_predictions(self, self->images); });
}

static int record_requests(trainer *self) {
    const mlpbench_job *job = self->job;
    auto predict = [&](image_rows all) { return self->operands->enqueue_predictions(self, all); };
    if (job->requests->count > MOST_GRAPHS)
        return job->services->decline("more than %d requests", MOST_GRAPHS);
    TRY(device_wait(&self->gpu));
    for (uint32_t i = 0; i < job->requests->count; i++)
        TRY(record_graph(self, &self->predictions[i], [&] {
            return requests_enqueue(&self->gpu, job, self->images, i, self->stream, predict);
        }));
    return MLPBENCH_OK;
}

int variant_create(const mlpbench_job *job, void **context) {
    trainer *self;
    TRY(device_new_context(job, context, &self));
    self->job = job;
    self->operands = format_for(job->precision);
    TRY(device_open(&self->gpu, job->services));
    if (self->gpu.compute_major < self->operands->least_compute_major)
        return job->services->decline("tf32 and bf16 need compute capability 8.0 or later");
    TRY(start_blas(self));
    TRY(create_layer(self, &self->first, job->inputs, job->hidden));
    TRY(create_layer(self, &self->second, job->hidden, job->classes));
    TRY(create_activations(self));
    TRY(device_allocate(&self->gpu, &self->at, 1));
    TRY(images_create(&self->gpu, &self->images, job));
    TRY(job->requests ? record_requests(self) : record_training(self));
    return device_wait(&self->gpu);
}

int variant_set_weights(void *context, const mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    TRY(layers_set(&self->gpu, self->first, self->second, weights));
    self->operands->enqueue_update(self, 0);
    return device_wait(&self->gpu);
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        mlpbench_epoch *epoch) {
    const trainer *self = (trainer *)context;
    const device *gpu = &self->gpu;
    progress start = {0, (float)rate};
    CUDA_TRY(gpu, cudaMemcpyAsync(self->order, order, count * sizeof *order, cudaMemcpyHostToDevice,
                                  self->stream));
    CUDA_TRY(gpu,
             cudaMemcpyAsync(self->at, &start, sizeof start, cudaMemcpyHostToDevice, self->stream));
    for (uint32_t row = 0; row < count; row += self->job->batch) {
        size_t place = find_step(self, at_most(count - row, self->job->batch));
        if (place == MOST_GRAPHS || !self->steps[place].rows)
            return gpu->services->fail("the job did not announce a count of %u", count);
        CUDA_TRY(gpu, cudaGraphLaunch(self->steps[place].graph, self->stream));
    }
    return tallies_collect(gpu, self->sums, self->stream, count, epoch);
}

int variant_get_weights(void *context, mlpbench_weights *weights) {
    const trainer *self = (trainer *)context;
    return layers_get(&self->gpu, self->first, self->second, weights);
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const trainer *self = (trainer *)context;
    CUDA_TRY(&self->gpu, cudaGraphLaunch(*self->predictions, self->stream));
    CUDA_TRY(&self->gpu, cudaMemcpyAsync(predictions, self->images.classes,
                                         self->job->test_count * sizeof *predictions,
                                         cudaMemcpyDeviceToHost, self->stream));
    return device_wait(&self->gpu);
}

int variant_answer(void *context, uint32_t request) {
    const trainer *self = (trainer *)context;
    CUDA_TRY(&self->gpu, cudaGraphLaunch(self->predictions[request], self->stream));
    CUDA_TRY(&self->gpu, cudaStreamSynchronize(self->stream));
    return MLPBENCH_OK;
}

void variant_destroy(void *context) {
    trainer *self = (trainer *)context;
    if (self->blas)
        cublasDestroy(self->blas);
    device_close(&self->gpu);
    free(self);
}
