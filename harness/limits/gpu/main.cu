/* mlpbench-gpu-limits: prints the first card's limits as JSON, or else why it cannot. It is apart
 * from mlpbench, which links no CUDA library. */
#include "arithmetic.cuh"
#include "waits.cuh"

enum { READING_THREADS = 512, BLOCKS_A_MULTIPROCESSOR = 4, LOADS_AT_ONCE = 4 };
enum { BUS_BYTES = 32 << 20, CACHE_PASSES = 50, MEMORY_PASSES = 2 };

/* `count` is a multiple of what the grid loads at once. It reads through L2 alone. */
__global__ static void read_all(uint4 *zeros, size_t count, int passes) {
    const size_t threads = (size_t)gridDim.x * blockDim.x;
    uint32_t seen = 0;
    for (int pass = 0; pass < passes; pass++)
        for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < count;
             i += LOADS_AT_ONCE * threads) {
            uint4 v[LOADS_AT_ONCE];
            for (size_t k = 0; k < LOADS_AT_ONCE; k++)
                v[k] = __ldcg(&zeros[i + k * threads]);
            for (const uint4 &each : v)
                seen |= each.x | each.y | each.z | each.w;
        }
    if (seen)
        zeros->x = seen;
}

static double reading_rate(void *zeros, size_t bytes, int blocks, int passes) {
    const size_t at_once = (size_t)blocks * READING_THREADS * LOADS_AT_ONCE;
    const size_t lots = bytes / sizeof(uint4) / at_once, count = (lots ? lots : 1) * at_once;
    auto read = [&](int turns) {
        read_all<<<blocks, READING_THREADS>>>((uint4 *)zeros, count, turns);
    };
    return (double)(count * sizeof(uint4)) / seconds_a_turn(read, passes);
}

static double bus_rate(void *zeros) {
    void *on_host = nullptr;
    require(cudaMallocHost(&on_host, BUS_BYTES));
    return BUS_BYTES / least_seconds([&] {
               require(cudaMemcpyAsync(zeros, on_host, BUS_BYTES, cudaMemcpyHostToDevice));
           });
}

int main() {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) {
        puts("there is no NVIDIA driver on this machine");
        return EXIT_FAILURE;
    }
    cudaDeviceProp card;
    void *zeros = nullptr;
    require(cudaGetDeviceProperties(&card, 0));
    const size_t bytes = (size_t)8 * card.l2CacheSize + (size_t)4 * BUS_BYTES;
    require(cudaMalloc(&zeros, bytes));
    require(cudaMemset(zeros, 0, bytes));
    const int blocks = card.multiProcessorCount * BLOCKS_A_MULTIPROCESSOR;
    static char held[BUFSIZ]; /* so that a fault's reason is all that is printed */
    setvbuf(stdout, held, _IOFBF, sizeof held);
    puts("{");
    arithmetic{zeros, blocks}.report_all();
    report("cache_bytes_per_s", reading_rate(zeros, card.l2CacheSize / 3, blocks, CACHE_PASSES));
    report("memory_bytes_per_s", reading_rate(zeros, bytes, blocks, MEMORY_PASSES));
    report("bus_bytes_per_s", bus_rate(zeros));
    report_launches();
    report_barriers(card);
    report_round_trip();
    printf("  \"cores\": %d,\n  \"last_cache_bytes\": %d\n}\n", card.multiProcessorCount,
           card.l2CacheSize);
    return EXIT_SUCCESS;
}
