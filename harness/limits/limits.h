/* The most that this machine's CPU and GPU can do, as measured on it. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum device_kind { DEVICE_CPU, DEVICE_GPU, DEVICE_KINDS };
extern const char *const device_kind_names[DEVICE_KINDS];

/* The arithmetic comes first, in the order of precision_names. A CPU's rates are of one core,
 * unless the name says otherwise. */
#define EACH_LIMIT(X)                                                                              \
    X(FP64, "fp64_operations_per_s", "fp64 arithmetic", 1e9, "GFLOP/s")                            \
    X(FP32, "fp32_operations_per_s", "fp32 arithmetic", 1e9, "GFLOP/s")                            \
    X(TF32, "tf32_operations_per_s", "tf32 arithmetic", 1e9, "GFLOP/s")                            \
    X(FP16, "fp16_operations_per_s", "fp16 arithmetic", 1e9, "GFLOP/s")                            \
    X(BF16, "bf16_operations_per_s", "bf16 arithmetic", 1e9, "GFLOP/s")                            \
    X(CACHE, "cache_bytes_per_s", "cache bandwidth", 1e9, "GB/s")                                  \
    X(MEMORY, "memory_bytes_per_s", "memory bandwidth", 1e9, "GB/s")                               \
    X(ALL_CORES, "all_cores_memory_bytes_per_s", "memory bandwidth, all cores", 1e9, "GB/s")       \
    X(BUS, "bus_bytes_per_s", "copy from the host", 1e9, "GB/s")                                   \
    X(LAUNCH, "launch_s", "launch", 1e-6, "\u00b5s")                                               \
    X(GRAPH_NODE, "graph_node_s", "graph node", 1e-6, "\u00b5s")                                   \
    X(BLOCK_BARRIER, "block_barrier_s", "block barrier", 1e-6, "\u00b5s")                          \
    X(CLUSTER_BARRIER, "cluster_barrier_s", "cluster barrier", 1e-6, "\u00b5s")                    \
    X(GRID_BARRIER, "grid_barrier_s", "grid barrier", 1e-6, "\u00b5s")                             \
    X(ROUND_TRIP, "round_trip_s", "round trip", 1e-6, "\u00b5s")                                   \
    X(CORES, "cores", "cores or multiprocessors", 1, "")                                           \
    X(CACHE_BYTES, "last_cache_bytes", "last-level cache", 1 << 20, "MiB")

#define LIMIT_CONSTANT(constant, name, label, unit, unit_name) LIMIT_##constant,
enum limit { EACH_LIMIT(LIMIT_CONSTANT) LIMIT_COUNT };

extern const struct limit_row {
    const char *name, *label;
    double unit;
    const char *unit_name;
} limit_rows[LIMIT_COUNT];

struct limits {
    double of[LIMIT_COUNT]; /* NAN for what the device does not have */
    const char *measured;   /* when; interned */
};

/* From the cache, if this machine and build have been measured. Otherwise, or `afresh`, it
 * measures. Another program can only slow a measurement down, so the cache keeps the best of each.
 */
bool limits_get(struct limits *limits, enum device_kind device, bool afresh, struct error *error);

/* A new object. */
json_t *limits_describe(const struct limits *limits);
