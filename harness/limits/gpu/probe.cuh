/* What every measurement of the GPU's limits uses. */
#pragma once

#include <chrono>
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(cudaError_t status) {
    if (status == cudaSuccess)
        return;
    puts(cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

/* A member of the JSON object. The names are those of harness/limits/limits.h. */
static inline void report(const char *name, double value) {
    printf("  \"%s\": %.6g,\n", name, value);
}

/* The least time of some trials, each until the device is idle, after one that loads its kernels.
 */
template <class Run> static double least_seconds(Run run, int trials = 5) {
    double least = INFINITY;
    for (int trial = 0; trial <= trials; trial++) {
        const auto start = std::chrono::steady_clock::now();
        run();
        require(cudaGetLastError());
        require(cudaDeviceSynchronize());
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        least = trial > 0 ? fmin(least, taken.count()) : least;
    }
    return least;
}

/* What one more turn takes, where run(turns) also has a fixed cost. */
template <class Run> static double seconds_a_turn(Run run, int turns) {
    return (least_seconds([&] { run(2 * turns); }) - least_seconds([&] { run(turns); })) / turns;
}

/* Whether this card has the body of a kernel that, without one, is bound to a single warp. */
template <class Kernel> static bool has_body(Kernel kernel) {
    cudaFuncAttributes compiled;
    require(cudaFuncGetAttributes(&compiled, kernel));
    return compiled.maxThreadsPerBlock > 32;
}
