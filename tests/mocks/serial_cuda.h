/* Enough of CUDA to run, on the CPU, kernels whose threads never wait for each other. A launch has
 * to be rewritten as `EACH_THREAD(blocks, threads) kernel(...)`. */
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define __global__ static
static struct { size_t x; } blockIdx, blockDim, threadIdx;

#define EACH_THREAD(blocks, threads)                                                               \
    for (blockDim.x = (threads), blockIdx.x = 0; blockIdx.x < (blocks); blockIdx.x++)              \
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)

enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

#define cudaMalloc(block, size) (*(void **)(block) = malloc(size), cudaSuccess)
#define cudaFree free
#define cudaMemcpy(to, from, size, kind) memcpy(to, from, size)
#define cudaSetDevice(number) cudaSuccess
#define cudaDeviceSynchronize() cudaSuccess
#define cudaGetLastError() cudaSuccess
#define cudaGetErrorString(error) ""
