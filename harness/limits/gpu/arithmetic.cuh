/* The rate of each precision is that of the fastest instruction that the card has for it. The
 * operands are zeros, on which a card draws the least power and keeps its highest clock. */
#pragma once

#include "probe.cuh"

#include <cuda_bf16.h>
#include <mma.h>

enum { ARITHMETIC_THREADS = 256, CHAINS = 8, ARITHMETIC_TURNS = 2000 };

template <class T> __global__ static void multiply_add(T *zeros, int turns) {
    const T factor = *zeros;
    T sums[CHAINS], total = 0;
    for (int i = 0; i < CHAINS; i++)
        sums[i] = zeros[i];
#pragma unroll 16
    for (int turn = 0; turn < turns; turn++)
        for (T &sum : sums)
            sum = sum * factor + factor;
    for (const T sum : sums)
        total += sum;
    if (total != 0)
        *zeros = total;
}

enum format { FP64, TF32, FP16, BF16 };

#if __CUDA_ARCH__ >= 700
namespace wmma = nvcuda::wmma;

template <class Operand, class Stored, class Sum, int SIDE, int DEPTH>
__device__ static void warp_products_of(void *zeros, int turns) {
    wmma::fragment<wmma::matrix_a, SIDE, SIDE, DEPTH, Operand, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, SIDE, SIDE, DEPTH, Operand, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, SIDE, SIDE, DEPTH, Sum> sums[CHAINS];
    wmma::load_matrix_sync(a, (const Stored *)zeros, DEPTH);
    wmma::load_matrix_sync(b, (const Stored *)zeros, DEPTH);
    for (int i = 0; i < CHAINS; i++)
        wmma::load_matrix_sync(sums[i], (const Sum *)zeros + i * SIDE * SIDE, SIDE,
                               wmma::mem_row_major);
    for (int turn = 0; turn < turns; turn++)
        for (auto &sum : sums)
            wmma::mma_sync(sum, a, b, sum);
    for (const auto &sum : sums)
        if (sum.x[0] != 0)
            wmma::store_matrix_sync((Sum *)zeros, sum, SIDE, wmma::mem_row_major);
}
#endif

#if __CUDA_ARCH__ >= 800
#define WARP_THREADS(format) ARITHMETIC_THREADS
#else
#define WARP_THREADS(format) ((format) == FP16 ? ARITHMETIC_THREADS : 32)
#endif

template <format FORMAT>
__global__ static void __launch_bounds__(WARP_THREADS(FORMAT))
    warp_products(void *zeros, int turns) {
#if __CUDA_ARCH__ >= 700
    if constexpr (FORMAT == FP16)
        warp_products_of<half, half, float, 16, 16>(zeros, turns);
#endif
#if __CUDA_ARCH__ >= 800
    if constexpr (FORMAT == BF16)
        warp_products_of<__nv_bfloat16, __nv_bfloat16, float, 16, 16>(zeros, turns);
    if constexpr (FORMAT == TF32)
        warp_products_of<wmma::precision::tf32, float, float, 16, 8>(zeros, turns);
    if constexpr (FORMAT == FP64)
        warp_products_of<double, double, double, 8, 4>(zeros, turns);
#endif
}

/* Hopper reaches its rates only with instructions of its own. Four warps make a product of 64 x 64
 * together, but in fp64, where each makes one of 16 x 8. */
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define HOPPER_THREADS ARITHMETIC_THREADS
#else
#define HOPPER_THREADS 32
#endif

#define EIGHT(c, i)                                                                                \
    "+f"((c)[i]), "+f"((c)[(i) + 1]), "+f"((c)[(i) + 2]), "+f"((c)[(i) + 3]), "+f"((c)[(i) + 4]),  \
        "+f"((c)[(i) + 5]), "+f"((c)[(i) + 6]), "+f"((c)[(i) + 7])
#define GROUP_PRODUCT(shape, ending)                                                               \
    asm volatile("wgmma.mma_async.sync.aligned.m64n64" shape " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,"    \
                 "%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,"    \
                 "%29,%30,%31}, {%32,%32,%32,%32}, %33, 1, 1, 1" ending ";"                        \
                 : EIGHT(sums, 0), EIGHT(sums, 8), EIGHT(sums, 16), EIGHT(sums, 24)                \
                 : "r"(a), "l"(b))

template <format FORMAT>
__global__ static void __launch_bounds__(HOPPER_THREADS) hopper_products(void *zeros, int turns) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (FORMAT == FP64) {
        const double a = *(double *)zeros;
        double sums[CHAINS][4] = {};
        for (int turn = 0; turn < turns; turn++)
            for (auto &c : sums)
                asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3},"
                             " {%4,%4}, {%4}, {%0,%1,%2,%3};"
                             : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
                             : "d"(a));
        for (const auto &c : sums)
            if (c[0] != 0)
                *(double *)zeros = c[0];
    } else {
        __shared__ __align__(128) uint4 operand[ARITHMETIC_THREADS];
        operand[threadIdx.x] = {};
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncthreads();
        const uint64_t b =
            __cvta_generic_to_shared(operand) % (1 << 18) / 16 | 64 << 16 | 8ULL << 32;
        const uint32_t a = *(uint32_t *)zeros;
        float sums[32] = {};
        for (int turn = 0; turn < turns; turn++) {
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
            for (int i = 0; i < CHAINS; i++)
                if constexpr (FORMAT == FP16)
                    GROUP_PRODUCT("k16.f32.f16.f16", ", 0");
                else if constexpr (FORMAT == BF16)
                    GROUP_PRODUCT("k16.f32.bf16.bf16", ", 0");
                else
                    GROUP_PRODUCT("k8.f32.tf32.tf32", "");
            asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                         : "+f"(*sums)::"memory");
        }
        if (*sums != 0)
            *(float *)zeros = *sums;
    }
#endif
}

struct arithmetic {
    void *zeros;
    int blocks;

    /* A turn is CHAINS instructions of so many multiply-adds a warp. */
    template <class T> double rate(void (*kernel)(T *, int), double multiply_adds) const {
        if (!has_body(kernel))
            return 0;
        const double seconds = seconds_a_turn(
            [&](int turns) { kernel<<<blocks, ARITHMETIC_THREADS>>>((T *)zeros, turns); },
            ARITHMETIC_TURNS);
        return 2 * multiply_adds * CHAINS * blocks * ARITHMETIC_THREADS / 32 / seconds;
    }

    template <format FORMAT> void report_tensor(const char *name, int depth) const {
        const double best = fmax(rate(warp_products<FORMAT>, 16 * 16 * depth),
                                 rate(hopper_products<FORMAT>, 16 * 64 * depth));
        if (best > 0)
            report(name, best);
    }

    void report_all() const {
        report("fp64_operations_per_s",
               fmax(rate(multiply_add<double>, 32), fmax(rate(warp_products<FP64>, 8 * 8 * 4),
                                                         rate(hopper_products<FP64>, 16 * 8 * 4))));
        report("fp32_operations_per_s", rate(multiply_add<float>, 32));
        report_tensor<TF32>("tf32_operations_per_s", 8);
        report_tensor<FP16>("fp16_operations_per_s", 16);
        report_tensor<BF16>("bf16_operations_per_s", 16);
    }
};
