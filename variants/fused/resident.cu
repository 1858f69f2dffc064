#include "common/requests.cuh"
#include "resident_block.cuh"

/* A launch pays once each multiprocessor would have more rows than this. */
enum { MOST_RESIDENT_ROWS = 96 };

bool resident_is_faster(const queue &on, const mlpbench_job *job) {
    return job->requests && (!job->requests->on_device ||
                             job->requests->rows <= MOST_RESIDENT_ROWS * on.multiprocessors);
}

/* The kernel reads whole vectors, and the last may end after the last row, inside its page. */
static int take_requests(resident_work *work, const queue &on, const mlpbench_job *job) {
    const mlpbench_requests *requests = job->requests;
    const size_t bytes = requests_bytes(job), count = divide_up(bytes, sizeof(uint4));
    work->count = requests->rows;
    TRY(device_pin(on.gpu, &work->answers, requests->answers, requests->rows));
    if (!requests->on_device)
        return device_pin(on.gpu, &work->pixels, requests->pixels, count * sizeof(uint4));
    uint4 *vectors = nullptr;
    TRY(device_allocate(on.gpu, &vectors, count));
    work->pixels = (uint8_t *)vectors;
    CUDA_TRY(on.gpu, cudaMemcpy(vectors, requests->pixels, bytes, cudaMemcpyHostToDevice));
    return MLPBENCH_OK;
}

struct resident_shape {
    void (*kernel)(resident_work, uint32_t);
    uint32_t rows, shared_chunks;
    size_t shared_bytes, scratch_bytes;
};

/* Of the first plan that suits. Shared memory goes to the rows, and what is left of it to W1. */
template <class F, int PLAN = ALL_ON_CHIP>
static resident_shape shape_of(const network &net, size_t most_bytes, bool has_many_rows) {
    using block = resident_block<F, PLAN>;
    const size_t row_bytes = (size_t)block::ROWS * row_pitch(net),
                 scratch_bytes = PLAN == LONG_ROWS ? row_bytes : 0,
                 taken = sizeof(resident_shared) + row_bytes - scratch_bytes,
                 chunk_bytes = block::CHUNK_VECTORS * sizeof(uint4);
    const uint32_t chunks = net.first.stride / TILE,
                   wanted = net.units / UNIT_MULTIPLE * chunks - at_most(block::KEPT, chunks);
    if constexpr (PLAN != LONG_ROWS)
        if (taken + (PLAN == ALL_ON_CHIP ? wanted * chunk_bytes : 0) > most_bytes ||
            (PLAN == MANY_ROWS && !has_many_rows))
            return shape_of<F, PLAN + 1>(net, most_bytes, has_many_rows);
    const uint32_t given = at_most(wanted, (most_bytes - taken) / chunk_bytes / 2 * 2);
    return {infer_resident<F, PLAN>, block::ROWS, given, taken + given * chunk_bytes,
            scratch_bytes};
}

int resident_create(resident_path *made, const queue &on, const served_network &served,
                    const mlpbench_job *job) {
    int most = 0;
    CUDA_TRY(on.gpu, cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    const resident_shape shape = with_format(job->precision, [&](auto format) {
        return shape_of<decltype(format)>(served.net, most,
                                          job->requests->rows > QUARTER * on.multiprocessors);
    });
    *made = {shape.kernel, {}, job->requests, shape.shared_bytes, 0};
    resident_work *work = &made->work;
    work->served = served;
    work->shared_chunks = shape.shared_chunks;
    TRY(take_requests(work, on, job));
    const uint32_t blocks = at_most(divide_up(work->count, shape.rows), on.multiprocessors);
    const bool may_bring_rows = !job->requests->on_device && work->count <= shape.rows;
    TRY(doorbell_create(&work->bell, on.gpu,
                        {nullptr, blocks, may_bring_rows ? work->count : 0, job->inputs}));
    if (shape.scratch_bytes)
        TRY(device_allocate(on.gpu, &work->scratch, blocks * shape.scratch_bytes));
    return allow_shared_memory(on, made->kernel, made->shared_bytes);
}

static void ring(resident_path *self, uint32_t set) {
    const doorbell &bell = self->work.bell;
    const size_t first_row = set == LEAVE ? 0 : (size_t)set * bell.rows;
    doorbell_ring(bell, ++self->rings, set, &self->requests->pixels[first_row * bell.inputs]);
}

void resident_dismiss(resident_path *self) {
    ring(self, LEAVE);
}

static int launch_resident(const resident_path &self, const queue &on, uint32_t answered) {
    return launch(on, {self.work.bell.blocks, SERVING_THREADS, self.shared_bytes}, self.kernel,
                  self.work, answered);
}

int resident_start(resident_path *self, const queue &on) {
    resident_dismiss(self); /* so that every line has the last ring's number */
    return launch_resident(*self, on, self->rings);
}

static void forget_answers(const resident_path &self) {
    memset(self.requests->answers, 0xff, self.work.count * sizeof(uint32_t));
}

/* No class has the top bit. */
static bool are_answered(const uint32_t *answers, uint32_t count) {
    uint32_t bits = 0;
    for (uint32_t row = 0; row < count; row++)
        bits |= answers[row];
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return bits != NO_ROW;
}

/* Most answers come at the very end, and to look at 1,024 one by one takes a microsecond. Asking
 * the driver takes longer than a request, so it is done only when one is late. */
enum { ROWS_A_LOOK = 16, LOOKS_BEFORE_ASKING = 100000 };

int resident_answer(resident_path *self, const queue &on, uint32_t set) {
    forget_answers(*self);
    ring(self, set);
    for (uint32_t row = 0, looks = 0; row < self->work.count;) {
        const uint32_t some = at_most(self->work.count - row, ROWS_A_LOOK);
        if (are_answered(&self->requests->answers[row], some)) {
            row += some;
        } else if (++looks % LOOKS_BEFORE_ASKING == 0) {
            const cudaError_t state = cudaStreamQuery(on.stream);
            if (state == cudaErrorNotReady)
                continue;
            TRY(device_check(on.gpu, state, "the resident kernel"));
            /* No block of the new kernel may still be answering when the next request is made. */
            forget_answers(*self);
            row = 0;
            TRY(launch_resident(*self, on, self->rings - 1));
        }
    }
    return MLPBENCH_OK;
}
