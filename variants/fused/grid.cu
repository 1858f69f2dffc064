/* An epoch is one cooperative kernel with a block on every multiprocessor. A step is three phases,
 * each of which splits its work in its own way, so all that one makes goes through L2 to the next.
 * Those three journeys are most of a step's time. */
#include "grid_errors.cuh"
#include "grid_forward.cuh"
#include "grid_gather.cuh"
#include "grid_update.cuh"

enum { SMALL_BATCH = 256, EVALUATION_ROWS = 4096, LINE_BYTES = 128 };
enum { KEEPER = WORKERS, GATHERER, GRID_THREADS = (GATHERER + 1) * WARP };

DEVICE static size_t thread_in_grid() {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

DEVICE static size_t threads_in_grid() {
    return (size_t)gridDim.x * blockDim.x;
}

template <class F> DEVICE static void send_weights(const network &net, const parcels &to) {
    for (size_t i = 4 * thread_in_grid(); i < w1_room(net); i += 4 * threads_in_grid())
        send_w1<F>(net, to, i / net.first.stride, i % net.first.stride,
                   *(const float4 *)&net.first.weights[i]);
    for (size_t i = 4 * thread_in_grid(); i < w2_room(net); i += 4 * threads_in_grid())
        send(&to.w2[i], *(const float4 *)&net.second.weights[i]);
}

/* Does what the steps before the first would have done, and brings the order from host memory. */
template <class F> __global__ static void start_epoch(epoch_work work, grid_buffers buffers) {
    const size_t thread = thread_in_grid(), threads = threads_in_grid();
    const uint32_t warp = thread / WARP;
    gather_step(work, buffers, warp % GATHER_AHEAD, warp / GATHER_AHEAD,
                threads / WARP / GATHER_AHEAD);
    for (size_t i = thread; i < work.count; i += threads)
        buffers.labels[i] = work.labels[buffers.order[i] = work.order[i]];
    send_weights<F>(work.net, buffers.first);
    const uint4 *end = (uint4 *)((uint8_t *)buffers.first.w1 + RING * buffers.set_bytes);
    for (uint4 *words = (uint4 *)buffers.first.hidden + thread; words < end; words += threads)
        *words = {MISSING, MISSING, MISSING, MISSING};
    if (thread == 0)
        *buffers.arrivals = 0;
}

enum tasks_kind { FOR_SMALL_BATCH, FOR_LARGE_BATCH, FROM_OPTIONS };

/* With a small batch a block takes less at once, so that there is work for more blocks. */
__host__ __device__ static grid_tasks usual_tasks(tasks_kind kind) {
    return kind == FOR_LARGE_BATCH ? grid_tasks{2 * TILE, 8 * ROWS_A_TURN, false}
                                   : grid_tasks{TILE, 2 * ROWS_A_TURN, false};
}

/* For a NARROW network, the compiler drops most loops and address arithmetic. Unless the tasks are
 * FROM_OPTIONS, it drops the code for all others. */
template <class F, bool NARROW, tasks_kind KIND>
__global__ static void __launch_bounds__(GRID_THREADS, 1)
    train_on_grid(epoch_work work, grid_buffers buffers, grid_tasks tasks) {
    if (KIND != FROM_OPTIONS)
        tasks = usual_tasks(KIND);
    const uint32_t warp = warp_index();
    if (NARROW) {
        work.net.units = UNIT_MULTIPLE;
        work.net.class_room = CLASS_MULTIPLE;
        work.net.second.stride = NARROW_W2_STRIDE;
    }
    const uint32_t steps = divide_up<uint32_t>(work.count, work.batch);
    if (warp == KEEPER) {
        for (uint32_t number = 0; number < steps; number++) {
            step_done::wait();
            recycle_parcels(buffers, number);
        }
        return;
    }
    if (warp == GATHERER) {
        work.order = buffers.order;
        for (uint32_t number = 0; number < steps; number++) {
            gather_step(work, buffers, number + GATHER_AHEAD, blockIdx.x, gridDim.x);
            step_done::wait();
        }
        return;
    }
    tally sums = {0, 0};
    for (uint32_t number = 0; number < steps; number++) {
        const batch_rows rows = rows_of_step(work, buffers, number);
        const grid_step step = {work.net, buffers, parcels_of(buffers, number), rows, warp};
        const float scale = -work.rate / (float)rows.count;
        if (tasks.forward_side == TILE)
            grid_forward<F, 1>(step);
        else
            grid_forward<F, 2>(step);
        grid_errors<F, NARROW>(step, &buffers.labels[(size_t)number * work.batch], sums);
        grid_update<F>(step, tasks, parcels_of(buffers, number + 1), scale);
        step_done::wait();
    }
    warp_store_tally(sums, &work.tallies[blockIdx.x * WORKERS + warp]);
}

DEVICE static parcels test_parcels(const grid_buffers &buffers) {
    return {buffers.first.w1, buffers.first.w2, buffers.test_hidden, nullptr, nullptr};
}

template <class F> __global__ static void start_inference(network net, parcels to) {
    send_weights<F>(net, to);
}

__global__ static void gather_test_rows(batch_rows rows, const uint8_t *pixels, uint32_t stride) {
    gather(rows, pixels, stride, nullptr, thread_in_grid() / WARP, threads_in_grid() / WARP);
}

template <class F>
__global__ static void infer_hidden(network net, grid_buffers buffers, batch_rows rows) {
    grid_forward<F, 2>({net, buffers, test_parcels(buffers), rows, warp_index()});
}

/* A warp for each row. */
__global__ static void infer_classes(network net, grid_buffers buffers, batch_rows rows,
                                     uint32_t *predictions) {
    const grid_step step = {net, buffers, test_parcels(buffers), rows, warp_index()};
    row_warp warp = {step, step.now.w2, blockIdx.x * WORKERS + step.worker, {}, {}, 0};
    if (warp.row >= rows.count)
        return;
    for (uint32_t c = 0; c < net.class_room; c += CLASS_MULTIPLE) {
        const float logit = warp.logit(c);
        if (lane_index() % 2 == 0)
            warp.stored_value(c) = logit;
    }
    __syncwarp();
    const float *logits = &buffers.logits[(size_t)warp.row * net.class_room];
    const best_class best = warp_best_class(logits, net.second.outputs);
    if (lane_index() == 0)
        predictions[warp.row] = best.index;
}

struct grid_kernels {
    size_t pieces;
    void (*train[2][FROM_OPTIONS + 1])(epoch_work, grid_buffers, grid_tasks); /* [narrow][kind] */
    void (*start_epoch)(epoch_work, grid_buffers);
    void (*start_inference)(network, parcels);
    void (*infer_hidden)(network, grid_buffers, batch_rows);
};

template <class F> static const grid_kernels *kernels_of() {
    static const grid_kernels kernels = {
        F::PIECES,
        {{train_on_grid<F, false, FOR_SMALL_BATCH>, train_on_grid<F, false, FOR_LARGE_BATCH>,
          train_on_grid<F, false, FROM_OPTIONS>},
         {train_on_grid<F, true, FOR_SMALL_BATCH>, train_on_grid<F, true, FOR_LARGE_BATCH>,
          train_on_grid<F, true, FROM_OPTIONS>}},
        start_epoch<F>,
        start_inference<F>,
        infer_hidden<F>};
    return &kernels;
}

bool grid_has_options(const mlpbench_job *job) {
    return option_number(job, OPTION_FORWARD_SIDE) || option_number(job, OPTION_UPDATE_ROWS) ||
           option_is(job, OPTION_UPDATE_ORDER, "w2_first");
}

static void choose_tasks(grid_path *path, const network &net, const mlpbench_job *job) {
    const bool narrow = net.units == UNIT_MULTIPLE && net.class_room == CLASS_MULTIPLE;
    const tasks_kind usual = job->batch > SMALL_BATCH ? FOR_LARGE_BATCH : FOR_SMALL_BATCH;
    path->train = path->kernels->train[narrow][grid_has_options(job) ? FROM_OPTIONS : usual];
    path->tasks = usual_tasks(usual);
    if (const uint32_t side = option_number(job, OPTION_FORWARD_SIDE))
        path->tasks.forward_side = side;
    if (const uint32_t rows = option_number(job, OPTION_UPDATE_ROWS))
        path->tasks.update_rows = rows;
    path->tasks.w2_first = option_is(job, OPTION_UPDATE_ORDER, "w2_first");
}

static int create_ring(grid_path *path, device *gpu, const network &net, size_t rows) {
    const size_t operand_bytes = path->kernels->pieces * sizeof(uint16_t);
    const size_t w2 = w1_room(net) * operand_bytes, hidden = w2 + w2_room(net) * sizeof(float);
    const size_t hidden_errors = hidden + rows * net.units * sizeof(float);
    const size_t output_errors = hidden_errors + rows * net.units * operand_bytes;
    const size_t end = output_errors + rows * net.class_room * sizeof(float);
    uint8_t *set = nullptr;
    path->buffers.row_room = rows;
    path->buffers.set_bytes = divide_up(end, LINE_BYTES) * LINE_BYTES;
    TRY(device_allocate(gpu, &set, (rows ? RING : 1) * path->buffers.set_bytes));
    path->buffers.first = {(uint16_t *)set, (float *)(set + w2), (float *)(set + hidden),
                           (float *)(set + output_errors), (uint16_t *)(set + hidden_errors)};
    return MLPBENCH_OK;
}

int grid_create(grid_path *path, const queue &on, const network &net, const mlpbench_job *job,
                bool trains) {
    path->kernels = job->precision == MLPBENCH_FP16   ? kernels_of<fp16>()
                    : job->precision == MLPBENCH_BF16 ? kernels_of<bf16>()
                                                      : kernels_of<fp32>();
    choose_tasks(path, net, job);
    const size_t test_rows = path->evaluation_rows = at_most(job->test_count, EVALUATION_ROWS);
    const size_t batch = trains ? job->batch : 0, most_rows = batch > test_rows ? batch : test_rows;
    grid_buffers *buffers = &path->buffers;
    TRY(create_ring(path, on.gpu, net, batch));
    TRY(device_allocate(on.gpu, &buffers->arrivals, 1));
    auto slab_bytes = [&](size_t rows) { return rows * net.first.stride + (size_t)OVERRUN * SLAB; };
    buffers->pixel_set_bytes = divide_up(slab_bytes(batch), LINE_BYTES) * LINE_BYTES;
    const size_t ring_bytes = RING * buffers->pixel_set_bytes, test_bytes = slab_bytes(test_rows);
    TRY(device_allocate(on.gpu, &buffers->pixels,
                        ring_bytes > test_bytes ? ring_bytes : test_bytes));
    if (trains) {
        TRY(device_allocate(on.gpu, &buffers->order, job->train_count));
        TRY(device_allocate(on.gpu, &buffers->labels, job->train_count));
    }
    TRY(device_allocate(on.gpu, &buffers->logits, most_rows * net.class_room));
    TRY(device_allocate(on.gpu, &buffers->test_hidden, test_rows * net.units));
    /* CUDA loads a kernel when it is first named, and the check's warm-up may not run these. */
    cudaFuncAttributes unused;
    CUDA_TRY(on.gpu, cudaFuncGetAttributes(&unused, gather_test_rows));
    CUDA_TRY(on.gpu, cudaFuncGetAttributes(&unused, path->kernels->start_inference));
    CUDA_TRY(on.gpu, cudaFuncGetAttributes(&unused, path->kernels->infer_hidden));
    CUDA_TRY(on.gpu, cudaFuncGetAttributes(&unused, infer_classes));
    return MLPBENCH_OK;
}

static launch_shape threads_for(size_t threads) {
    return {(uint32_t)divide_up(threads, WORKER_THREADS), WORKER_THREADS, 0, {}};
}

/* For the kernels that loop over their work. */
static launch_shape whole_card(const queue &on) {
    return {2 * on.multiprocessors, WORKER_THREADS, 0, {}};
}

int grid_enqueue_epoch(const grid_path &path, const queue &on, const epoch_work &work) {
    const grid_buffers &buffers = path.buffers;
    launch_shape shape = {on.multiprocessors, GRID_THREADS, sizeof(grid_shared), {}};
    shape.attribute.id = cudaLaunchAttributeCooperative;
    shape.attribute.val.cooperative = 1;
    TRY(launch(on, whole_card(on), path.kernels->start_epoch, work, buffers));
    return launch(on, shape, path.train, work, buffers, path.tasks);
}

int grid_enqueue_predictions(const grid_path &path, const queue &on, const network &net,
                             const uint8_t *pixels, uint32_t count, uint32_t *predictions) {
    TRY(launch(on, whole_card(on), path.kernels->start_inference, net, path.buffers.first));
    for (size_t first = 0; first < count; first += path.evaluation_rows) {
        const uint32_t some = at_most(count - first, path.evaluation_rows);
        const batch_rows rows = {path.buffers.pixels, (size_t)some * SLAB, some};
        TRY(launch(on, whole_card(on), gather_test_rows, rows, pixels + first * net.first.stride,
                   net.first.stride));
        TRY(launch(on, {on.multiprocessors, WORKER_THREADS, sizeof(grid_shared), {}},
                   path.kernels->infer_hidden, net, path.buffers, rows));
        TRY(launch(on, threads_for((size_t)some * WARP), infer_classes, net, path.buffers, rows,
                   predictions + first));
    }
    return MLPBENCH_OK;
}
