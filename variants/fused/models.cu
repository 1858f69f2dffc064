#include "models.cuh"

enum { MOST_STAGED_BYTES = 64 << 20, MOVING_THREADS = 256 };

__host__ __device__ static size_t count_of(const layer &of) {
    return (size_t)of.outputs * (of.inputs + 1);
}

__host__ __device__ static size_t count_of(const network &net) {
    return count_of(net.first) + count_of(net.second);
}

template <bool INWARDS>
__global__ static void move_weights(network first, double *staged, size_t models) {
    const size_t room = w1_room(first) + w2_room(first);
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < models * room;
         i += (size_t)gridDim.x * blockDim.x) {
        const network net = network_at(first, i / room);
        const bool is_second = i % room >= w1_room(net);
        const layer of = is_second ? net.second : net.first;
        const size_t at = i % room - (is_second ? w1_room(net) : 0);
        const size_t output = at / of.stride, input = at % of.stride;
        const bool exists = output < of.outputs && input <= of.inputs;
        const size_t theirs = i / room * count_of(net) + (is_second ? count_of(net.first) : 0) +
                              (input < of.inputs ? output * of.inputs + input
                                                 : (size_t)of.outputs * of.inputs + output);
        if (INWARDS)
            of.weights[at] = exists ? (float)staged[theirs] : 0;
        else if (exists)
            staged[theirs] = of.weights[at];
    }
}

int models_create(model_store *made, const queue &on, const mlpbench_job *job, uint32_t count) {
    network *net = &made->first;
    *net = network_of(job);
    made->staged_models =
        at_most(count, divide_up(MOST_STAGED_BYTES, count_of(*net) * sizeof(double)));
    TRY(device_allocate(on.gpu, &net->first.weights, count * w1_room(*net)));
    TRY(device_allocate(on.gpu, &net->second.weights, count * w2_room(*net)));
    return device_allocate(on.gpu, &made->staged, made->staged_models * count_of(*net));
}

template <bool INWARDS>
static int move_models(const model_store &store, const queue &on, double *weights, uint32_t count) {
    const size_t each = count_of(store.first);
    for (size_t first = 0; first < count; first += store.staged_models) {
        const size_t some = at_most(count - first, store.staged_models),
                     bytes = some * each * sizeof *weights;
        if (INWARDS)
            CUDA_TRY(on.gpu, cudaMemcpyAsync(store.staged, &weights[first * each], bytes,
                                             cudaMemcpyHostToDevice, on.stream));
        TRY(launch(on, {4 * on.multiprocessors, MOVING_THREADS}, move_weights<INWARDS>,
                   network_at(store.first, first), store.staged, some));
        if (!INWARDS)
            CUDA_TRY(on.gpu, cudaMemcpyAsync(&weights[first * each], store.staged, bytes,
                                             cudaMemcpyDeviceToHost, on.stream));
    }
    return device_wait(on.gpu);
}

int models_set(const model_store &store, const queue &on, const double *weights, uint32_t count) {
    return move_models<true>(store, on, (double *)weights, count);
}

int models_get(const model_store &store, const queue &on, double *weights, uint32_t count) {
    return move_models<false>(store, on, weights, count);
}
