/* An epoch is one cooperative kernel with a block on every multiprocessor. A step is three phases,
 * each of which splits its work in its own way, so all that one makes goes through L2 to the next.
 * Those three journeys are most of a step's time. */
#include "grid_errors.cuh"
#include "grid_forward.cuh"
#include "grid_gather.cuh"
#include "grid_update.cuh"

enum { KEEPER = WORKERS, GATHERER, GRID_THREADS = (GATHERER + 1) * WARP };

template <class F>
DEVICE static void send_weights(const network &net, const parcels &to, uint32_t warp,
                                uint32_t warps) {
    const size_t unit_tiles = net.units / TILE, chunks = net.first.stride / TILE;
    for (size_t i = warp; i < unit_tiles * chunks; i += warps)
        send_w1<F>(net, to, i / chunks, i % chunks,
                   w1_place(net, i / chunks * TILE, i % chunks).load());
    for (size_t i = warp; i < net.class_room / TILE * unit_tiles; i += warps) {
        const uint32_t class_tile = i / unit_tiles, unit_tile = i % unit_tiles;
        const w2_place<rows_are::units> place = {net.second, class_tile * TILE, unit_tile * TILE};
        send_w2<F>(net, to, class_tile, unit_tile, place.load());
        if (unit_tile == 0)
            send(&to.b2[class_tile * WARP + lane_index()], load_b2(net.second, class_tile * TILE));
    }
}

/* Does what the steps before the first would have done, and brings the order from host memory. */
template <class F> __global__ static void start_epoch(epoch_work work, grid_buffers buffers) {
    const size_t thread = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    const size_t threads = (size_t)gridDim.x * blockDim.x;
    const uint32_t warp = thread / WARP, warps = threads / WARP;
    gather_step(work, buffers, warp % GATHER_AHEAD, warp / GATHER_AHEAD, warps / GATHER_AHEAD);
    for (size_t i = thread; i < work.count; i += threads)
        buffers.labels[i] = work.labels[buffers.order[i] = work.order[i]];
    send_weights<F>(work.net, buffers.first, warps - 1 - warp, warps);
    const uint4 *end = buffers.first.w1 + RING * buffers.set_vectors;
    for (uint4 *words = buffers.first.hidden + thread; words < end; words += threads)
        *words = {MISSING, MISSING, MISSING, MISSING};
    if (thread == 0)
        *buffers.arrivals = 0;
}

template <class F>
DEVICE static void take_step(const grid_step &step, const grid_tasks &tasks, const parcels &next,
                             const uint32_t *labels, float scale, tally &sums) {
    if (tasks.forward_rows == TILE)
        grid_forward<F, 1, 1>(step, 1);
    else if (tasks.forward_rows == 2 * TILE)
        grid_forward<F, 2, 2>(step, 1);
    else
        grid_forward<F, 2, 4>(step, tasks.forward_abreast);

    if (step.class_tiles() > 1)
        grid_errors<F, CLASS_TILES_AT_ONCE, 1>(step, labels, sums);
    else if (step.unit_tiles() == WORKERS)
        grid_errors<F, 1, 1>(step, labels, sums);
    else if (step.unit_tiles() == 2 * WORKERS || F::PIECES > 1)
        grid_errors<F, 1, 2>(step, labels, sums);
    else
        grid_errors<F, 1, F::PIECES == 1 ? 8 : 2>(step, labels, sums);

    if (tasks.update_slabs == 2)
        grid_update<F, 2, 4>(step, tasks, next, scale);
    else if (tasks.update_depth == 1)
        grid_update<F, 1, 1>(step, tasks, next, scale);
    else if (tasks.update_depth == 2)
        grid_update<F, 1, 2>(step, tasks, next, scale);
    else
        grid_update<F, 1, 8>(step, tasks, next, scale);
}

template <class F>
__global__ static void __launch_bounds__(GRID_THREADS, 1)
    train_on_grid(epoch_work work, grid_buffers buffers, grid_tasks tasks) {
    const uint32_t warp = warp_index(), steps = divide_up<uint32_t>(work.count, work.batch);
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
        take_step<F>({work.net, buffers, parcels_of(buffers, number), rows, warp}, tasks,
                     parcels_of(buffers, number + 1), &buffers.labels[(size_t)number * work.batch],
                     __fdividef(-work.rate, (float)rows.count), sums);
        step_done::wait();
    }
    warp_store_tally(sums, &work.tallies[blockIdx.x * WORKERS + warp]);
}

struct grid_kernels {
    size_t pieces, shared_bytes;
    void (*start_epoch)(epoch_work, grid_buffers);
    void (*train)(epoch_work, grid_buffers, grid_tasks);
};

template <class F> static const grid_kernels *kernels_of(F) {
    static const grid_kernels kernels = {F::PIECES, sizeof(grid_shared<F>), start_epoch<F>,
                                         train_on_grid<F>};
    return &kernels;
}

bool grid_has_options(const mlpbench_job *job) {
    return option_number(job, OPTION_FORWARD_SIDE) || option_number(job, OPTION_UPDATE_ROWS) ||
           option_is(job, OPTION_UPDATE_ORDER, "w2_first");
}

/* A task takes about as long as its bytes take to come from L2, after a wait that is worth this
 * many. Of the cuts that it is shown, this keeps the one that ends soonest. */
struct cheapest_cut {
    static constexpr double WAIT_BYTES = 50e3;
    uint32_t blocks;
    double least = INFINITY;

    bool improves(size_t tasks, double bytes) {
        const double cost = (double)divide_up(tasks, blocks) * (WAIT_BYTES + bytes);
        return cost < least && (least = cost, true);
    }
};

static void cut_forward(grid_tasks *tasks, const network &net, const mlpbench_job *job,
                        uint32_t blocks, double operand_bytes) {
    const uint32_t side = option_number(job, OPTION_FORWARD_SIDE);
    const uint32_t cuts[][2] = {{16, 16}, {32, 32}, {64, 32}, {64, 64}, {64, 128}};
    cheapest_cut best = {blocks};
    for (const auto &[rows, units] : cuts)
        if ((!side || rows == side) &&
            best.improves(divide_up(job->batch, rows) * (net.units / units),
                          net.first.stride * (rows + units * operand_bytes))) {
            tasks->forward_rows = rows;
            tasks->forward_abreast = divide_up<uint32_t>(units, SLAB);
        }
}

static void cut_update(grid_tasks *tasks, const network &net, const mlpbench_job *job,
                       uint32_t blocks, double operand_bytes) {
    const uint32_t rows = option_number(job, OPTION_UPDATE_ROWS);
    const uint32_t cuts[][2] = {{32, 32}, {64, 32}, {64, 64}, {64, 128}};
    cheapest_cut best = {blocks};
    for (const auto &[inputs, units] : cuts)
        if ((!rows || inputs == SLAB) &&
            best.improves((divide_up(net.first.stride, inputs) + net.class_room / TILE) *
                              (net.units / units),
                          job->batch * (inputs + units * operand_bytes) +
                              inputs * units * (2 * sizeof(float) + operand_bytes))) {
            tasks->update_slabs = inputs / SLAB;
            tasks->update_abreast = units / SLAB;
        }
    tasks->update_depth = divide_up<uint32_t>(rows ? rows : job->batch, WORKERS * TILE);
    tasks->w2_first = option_is(job, OPTION_UPDATE_ORDER, "w2_first");
}

static int create_ring(grid_path *path, device *gpu, const network &net, size_t row_tiles) {
    const size_t operand = path->kernels->pieces * WARP;
    const size_t unit_tiles = net.units / TILE, class_tiles = net.class_room / TILE;
    const size_t w2 = unit_tiles * (net.first.stride / TILE) * operand;
    const size_t b2 = w2 + class_tiles * unit_tiles * operand, hidden = b2 + class_tiles * WARP;
    const size_t hidden_errors = hidden + row_tiles * unit_tiles * operand;
    const size_t output_errors = hidden_errors + row_tiles * unit_tiles * operand;
    uint4 *set = nullptr;
    path->buffers.set_vectors = output_errors + row_tiles * class_tiles * operand;
    TRY(device_allocate(gpu, &set, RING * path->buffers.set_vectors));
    path->buffers.first = {
        set, set + w2, set + b2, set + hidden, set + hidden_errors, set + output_errors};
    return MLPBENCH_OK;
}

int grid_create(grid_path *path, const queue &on, const mlpbench_job *job) {
    const network net = network_of(job);
    const size_t row_tiles = divide_up(job->batch, TILE);
    path->kernels = with_format(job->precision, [](auto format) { return kernels_of(format); });
    const double operand_bytes = (double)(path->kernels->pieces * sizeof(uint16_t));
    cut_forward(&path->tasks, net, job, on.multiprocessors, operand_bytes);
    cut_update(&path->tasks, net, job, on.multiprocessors, operand_bytes);
    TRY(allow_shared_memory(on, path->kernels->train, path->kernels->shared_bytes));
    grid_buffers *buffers = &path->buffers;
    TRY(create_ring(path, on.gpu, net, row_tiles));
    TRY(device_allocate(on.gpu, &buffers->arrivals, 1));
    buffers->row_tiles = row_tiles;
    buffers->pixel_set_vectors = (row_tiles * slabs_of(net) + 1) * WARP; /* the update reads past */
    TRY(device_allocate(on.gpu, &buffers->pixels, RING * buffers->pixel_set_vectors));
    TRY(device_allocate(on.gpu, &buffers->order, job->train_count));
    TRY(device_allocate(on.gpu, &buffers->labels, job->train_count));
    return device_allocate(on.gpu, &buffers->logits,
                           (size_t)on.multiprocessors * (net.class_room / TILE) * 2 * WARP);
}

int grid_enqueue_epoch(const grid_path &path, const queue &on, const epoch_work &work) {
    TRY(launch(on, {2 * on.multiprocessors, WORKERS * WARP}, path.kernels->start_epoch, work,
               path.buffers));
    return launch(on, {on.multiprocessors, GRID_THREADS, path.kernels->shared_bytes, 0, true},
                  path.kernels->train, work, path.buffers, path.tasks);
}
