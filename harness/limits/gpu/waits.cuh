/* What a dependent step costs before any arithmetic. */
#pragma once

#include "probe.cuh"

#include <cooperative_groups.h>

enum { LAUNCHES = 500, BARRIERS = 5000, TRIPS = 2000, CLUSTER_BLOCKS = 8, WAITING_THREADS = 64 };

__global__ static void do_nothing() {
}

__global__ static void meet_in_block(int turns) {
    for (int turn = 0; turn < turns; turn++)
        __syncthreads();
}

#if __CUDA_ARCH__ >= 900
#define CLUSTER_THREADS WAITING_THREADS
#else
#define CLUSTER_THREADS 32
#endif

__global__ static void __launch_bounds__(CLUSTER_THREADS) meet_in_cluster(int turns) {
#if __CUDA_ARCH__ >= 900
    for (int turn = 0; turn < turns; turn++)
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
}

__global__ static void meet_in_grid(int turns) {
    for (int turn = 0; turn < turns; turn++)
        cooperative_groups::this_grid().sync();
}

/* Each word has a cache line to itself. */
struct letters {
    alignas(128) volatile int asked;
    alignas(128) volatile int answered;
};

/* It gives up on a host that has stopped asking, as one does whose launches wait for their end. */
__global__ static void answer_host(letters *box, int turns) {
    for (int turn = 1; turn <= turns; turn++) {
        for (const long long start = clock64(); box->asked < turn;)
            if (clock64() - start > 1LL << 30) {
                box->answered = turns;
                return;
            }
        box->answered = turn;
    }
}

static inline double barrier_seconds(void (*kernel)(int), int blocks,
                                     cudaLaunchAttribute attribute) {
    const cudaLaunchConfig_t config = {(unsigned)blocks, WAITING_THREADS, 0,
                                       nullptr,          &attribute,      1};
    return seconds_a_turn([&](int turns) { require(cudaLaunchKernelEx(&config, kernel, turns)); },
                          BARRIERS);
}

static inline double graph_seconds(int nodes) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t made;
    require(cudaStreamCreate(&stream));
    require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < nodes; node++)
        do_nothing<<<1, 1, 0, stream>>>();
    require(cudaStreamEndCapture(stream, &graph));
    require(cudaGraphInstantiateWithFlags(&made, graph, 0));
    return least_seconds([&] { require(cudaGraphLaunch(made, stream)); });
}

static inline void report_launches() {
    auto launch = [](int turns) {
        for (int turn = 0; turn < turns; turn++)
            do_nothing<<<1, 1>>>();
    };
    report("launch_s", seconds_a_turn(launch, LAUNCHES));
    report("graph_node_s", (graph_seconds(2 * LAUNCHES) - graph_seconds(LAUNCHES)) / LAUNCHES);
}

static inline void report_barriers(const cudaDeviceProp &card) {
    report("block_barrier_s", barrier_seconds(meet_in_block, 1, {}));
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {CLUSTER_BLOCKS, 1, 1};
    if (has_body(meet_in_cluster))
        report("cluster_barrier_s", barrier_seconds(meet_in_cluster, CLUSTER_BLOCKS, attribute));
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    if (card.cooperativeLaunch)
        report("grid_barrier_s",
               barrier_seconds(meet_in_grid, card.multiProcessorCount, attribute));
}

static inline void report_round_trip() {
    letters *box = nullptr;
    require(cudaMallocHost(&box, sizeof *box));
    bool gave_up = false;
    auto converse = [&](int turns) {
        box->asked = box->answered = 0;
        if (!gave_up)
            answer_host<<<1, 1>>>(box, turns);
        require(cudaGetLastError());
        cudaStreamQuery(nullptr); /* some drivers hold a launch back until they are asked */
        for (int turn = 1; turn <= turns && !gave_up; turn++) {
            box->asked = turn;
            while (box->answered < turn) {
            }
            gave_up = box->answered > turn;
        }
    };
    const double seconds = seconds_a_turn(converse, TRIPS);
    if (!gave_up)
        report("round_trip_s", seconds);
}
