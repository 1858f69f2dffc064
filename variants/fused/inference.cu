#include "inference.cuh"

#include "common/requests.cuh"
#include "inference_bulk.cuh"

struct inference_kernels {
    size_t pieces;
    void (*narrow)(served_network);
    /* For a W1 that is not in shared memory, and for one that is. */
    void (*bulk[2])(served_network, const uint4 *, uint32_t, uint32_t *);
};

template <class F> static const inference_kernels *kernels_of(F) {
    static const inference_kernels kernels = {
        F::PIECES, narrow_network<F>, {infer_in_bulk<F, false>, infer_in_bulk<F, true>}};
    return &kernels;
}

static auto bulk_kernel(const inference &self) {
    return self.kernels->bulk[self.served.w1_shared_vectors > 0];
}

/* Four of a row's pixels, then 255 as the bias's input, then zeros. */
DEVICE static uint32_t pixels_from(const uint8_t *row, uint32_t input, uint32_t inputs) {
    if (inputs % 4 == 0)
        return input < inputs ? *(const uint32_t *)&row[input] : input == inputs ? 255 : 0;
    uint32_t word = 0;
    for (uint32_t i = 0; i < 4; i++)
        word |= (input + i < inputs ? row[input + i] : input + i == inputs ? 255U : 0) << 8 * i;
    return word;
}

/* Of a tile that has `count` of the rows from `first`. */
DEVICE static uint4 slab_from_rows(const uint8_t *first, uint32_t count, uint32_t inputs,
                                   uint32_t slab) {
    return lane_of_slab(slab, [&](bool is_bottom, uint32_t input) {
        const size_t row = lane_row() + (is_bottom ? QUARTER : 0);
        return row < count ? pixels_from(&first[row * inputs], input, inputs) : 0;
    });
}

__global__ static void make_slabs(uint4 *slabs, const uint8_t *rows, network net, uint32_t count) {
    const size_t tiles = divide_up(count, TILE), set = blockIdx.x / tiles,
                 row = blockIdx.x % tiles * TILE;
    const uint8_t *first = &rows[(set * count + row) * net.first.inputs];
    for (size_t slab = warp_index(); slab < slabs_of(net); slab += SERVING_WARPS)
        slabs[((size_t)blockIdx.x * slabs_of(net) + slab) * WARP + lane_index()] =
            slab_from_rows(first, count - row, net.first.inputs, slab);
}

static int upload_sets(inference *made, const queue &on, const uint8_t *pixels, size_t sets,
                       uint32_t count) {
    const network &net = made->served.net;
    const size_t bytes = sets * count * net.first.inputs;
    const uint32_t tiles = sets * divide_up(count, TILE);
    float *rows = nullptr;
    made->count = count;
    TRY(device_allocate(on.gpu, &made->slabs, (size_t)tiles * slabs_of(net) * WARP));
    return device_with_buffers(on.gpu, {&rows}, {divide_up(bytes, sizeof *rows)}, [&] {
        CUDA_TRY(on.gpu, cudaMemcpy(rows, pixels, bytes, cudaMemcpyHostToDevice));
        TRY(device_wait(on.gpu));
        return launch(on, {tiles, SERVING_THREADS}, make_slabs, made->slabs, (uint8_t *)rows, net,
                      count);
    });
}

static int take_images(inference *made, const queue &on, const mlpbench_job *job) {
    if (const mlpbench_requests *requests = job->requests) {
        TRY(device_pin(on.gpu, &made->answers, requests->answers, requests->rows));
        return upload_sets(made, on, requests->pixels, requests->count, requests->rows);
    }
    TRY(device_allocate_pinned(on.gpu, &made->answers_on_host, job->test_count));
    made->answers = made->answers_on_host;
    return upload_sets(made, on, job->test_pixels, 1, job->test_count);
}

int inference_create(inference *made, const queue &on, const network &net,
                     const mlpbench_job *job) {
    made->kernels = with_format(job->precision, [](auto format) { return kernels_of(format); });
    served_network *served = &made->served;
    const size_t unit_vectors = made->kernels->pieces * (net.units / TILE) * WARP;
    const size_t w1_vectors = unit_vectors * (net.first.stride / TILE);
    served->net = net;
    TRY(device_allocate(on.gpu, &served->w1, w1_vectors));
    TRY(device_allocate(on.gpu, &served->w2, unit_vectors * (net.class_room / TILE)));
    TRY(allow_shared_memory(on, made->kernels->narrow, 0));
    if (resident_is_faster(on, job))
        return resident_create(&made->resident, on, *served, job);
    TRY(take_images(made, on, job));
    int room = 0;
    CUDA_TRY(on.gpu, cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    served->w1_shared_vectors = w1_vectors * sizeof(uint4) <= (size_t)room ? w1_vectors : 0;
    return allow_shared_memory(on, bulk_kernel(*made), served->w1_shared_vectors * sizeof(uint4));
}

int inference_start(inference *self, const queue &on) {
    TRY(launch(on, {on.multiprocessors, SERVING_THREADS}, self->kernels->narrow, self->served));
    return self->resident.kernel ? resident_start(&self->resident, on) : MLPBENCH_OK;
}

int inference_answer(inference *self, const queue &on, uint32_t set) {
    if (self->resident.kernel)
        return resident_answer(&self->resident, on, set);
    const size_t tiles = divide_up(self->count, TILE);
    TRY(launch(on,
               {at_most(divide_up(tiles, GROUP_WARPS * BULK_TILES), on.multiprocessors),
                SERVING_THREADS, self->served.w1_shared_vectors * sizeof(uint4)},
               bulk_kernel(*self), self->served,
               &self->slabs[set * tiles * slabs_of(self->served.net) * WARP], self->count,
               self->answers));
    CUDA_TRY(on.gpu, cudaStreamSynchronize(on.stream));
    return MLPBENCH_OK;
}

int inference_stop(inference *self, const queue &on) {
    if (self->resident.kernel)
        resident_dismiss(&self->resident);
    return device_wait(on.gpu);
}
