/* The arithmetic instructions that CUDA C++ does not offer. tile.cuh has the operands' layouts. */
#pragma once

#include "common/softmax.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define DEVICE __device__ __forceinline__

DEVICE static uint32_t shared_address(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* The block's dynamic shared memory. */
template <class T> DEVICE static T &shared_memory() {
    extern __shared__ __align__(128) uint8_t dynamic_bytes[];
    return *(T *)dynamic_bytes;
}

/* The compiler works out all that follows from this number before a loop, and keeps it in
 * registers. A kernel that has none to spare has it read afresh instead. */
DEVICE static uint32_t thread_index() {
#ifdef REGISTERS_ARE_SCARCE
    uint32_t index;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
    __builtin_assume(index < 1024);
    return index;
#else
    return threadIdx.x;
#endif
}

/* The assembler moves no instruction across it. It only signals an event that nothing counts. */
DEVICE static void keep_order() {
    asm volatile("pmevent 0;" ::: "memory");
}

DEVICE static float fast_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE static float fast_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/* A pair is two 16-bit numbers in a word, the first in the low half. */
DEVICE static uint32_t fp16_pair(float first, float second) {
    __half2_raw pair = __floats2half2_rn(first, second);
    return pair.x | (uint32_t)pair.y << 16;
}

DEVICE static uint32_t bf16_pair(float first, float second) {
    __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
    return pair.x | (uint32_t)pair.y << 16;
}

/* It keeps a NaN. */
DEVICE static float relu(float x) {
    return x < 0 ? 0 : x;
}

DEVICE static uint32_t fp16_relu_pair(float first, float second) {
#if __CUDA_ARCH__ >= 800
    uint32_t pair;
    asm("cvt.rn.relu.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
#else
    return fp16_pair(relu(first), relu(second));
#endif
}

DEVICE static uint32_t bf16_relu_pair(float first, float second) {
#if __CUDA_ARCH__ >= 800
    uint32_t pair;
    asm("cvt.rn.relu.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
#else
    return bf16_pair(relu(first), relu(second));
#endif
}

/* All ones in each half that is above zero. Below 2^121, a bf16 has the sign of its bits as fp16.
 */
DEVICE static uint32_t pair_positive_mask(uint32_t pair) {
    asm("set.gt.u32.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(0));
    return pair;
}

/* Of an 8 x 8 matrix, in which each lane has a pair. */
DEVICE static uint32_t matrix_transposed(uint32_t pair) {
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    return pair;
}

/* Four matrices of 8 rows of 16 bytes. Lane 8m + r gives the address of row r of matrix m. */
DEVICE static uint4 load_matrices(const void *shared_row) {
    uint4 m;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                 : "r"(shared_address(shared_row))
                 : "memory");
    return m;
}

DEVICE static uint4 load_matrices_transposed(const void *shared_row) {
    uint4 m;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w)
                 : "r"(shared_address(shared_row))
                 : "memory");
    return m;
}

/* It needs compute capability 9.0. */
DEVICE static void store_matrices(void *shared_row, uint4 m) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0,%1,%2,%3};" ::"r"(m.x),
                 "r"(m.y), "r"(m.z), "r"(m.w), "r"(shared_address(shared_row))
                 : "memory");
}

#define MMA(shape_and_types, sum_constraint, c, a, b0, b1)                                         \
    asm("mma.sync.aligned." shape_and_types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9},"              \
        " {%0,%1,%2,%3};"                                                                          \
        : sum_constraint((c).x), sum_constraint((c).y), sum_constraint((c).z),                     \
          sum_constraint((c).w)                                                                    \
        : "r"((a).x), "r"((a).y), "r"((a).z), "r"((a).w), "r"(b0), "r"(b1))

/* c[16][8] += a[16][32] b[8][32]', of bytes. It needs compute capability 8.0. */
DEVICE static void mma_bytes(int4 &c, uint4 a, uint32_t b0, uint32_t b1) {
    MMA("m16n8k32.row.col.s32.u8.u8.s32", "+r", c, a, b0, b1);
}

#if __CUDA_ARCH__ >= 800

/* c[16][8] += a[16][16] b[8][16]' */
DEVICE static void mma_fp16(float4 &c, uint4 a, uint32_t b0, uint32_t b1) {
    MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f", c, a, b0, b1);
}

DEVICE static void mma_bf16(float4 &c, uint4 a, uint32_t b0, uint32_t b1) {
    MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", c, a, b0, b1);
}

#else /* Turing's tensor cores are half as deep, and have no bf16. */

DEVICE static void mma_fp16_by_8(float4 &c, uint32_t a0, uint32_t a1, uint32_t b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6},"
        " {%0,%1,%2,%3};"
        : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
        : "r"(a0), "r"(a1), "r"(b));
}

DEVICE static void mma_fp16(float4 &c, uint4 a, uint32_t b0, uint32_t b1) {
    mma_fp16_by_8(c, a.x, a.y, b0);
    mma_fp16_by_8(c, a.z, a.w, b1);
}

DEVICE static float add_bf16_products(float sum, uint32_t a, uint32_t b) {
    sum = fmaf(__uint_as_float(a << 16), __uint_as_float(b << 16), sum);
    return fmaf(__uint_as_float(a & 0xffff0000), __uint_as_float(b & 0xffff0000), sum);
}

DEVICE static void mma_bf16_by_8(float4 &c, uint32_t a0, uint32_t a1, uint32_t b) {
    int first_of_left_column = (int)(threadIdx.x % 4 * 8);
#pragma unroll 1
    for (int pair = 0; pair < 4; pair++) {
        uint32_t top = __shfl_sync(ALL_LANES, a0, pair, 4);
        uint32_t bottom = __shfl_sync(ALL_LANES, a1, pair, 4);
        uint32_t left = __shfl_sync(ALL_LANES, b, first_of_left_column + pair);
        uint32_t right = __shfl_sync(ALL_LANES, b, first_of_left_column + 4 + pair);
        c = {add_bf16_products(c.x, top, left), add_bf16_products(c.y, top, right),
             add_bf16_products(c.z, bottom, left), add_bf16_products(c.w, bottom, right)};
    }
}

/* Not inlined, since its hundreds of copies took the compiler longer than all the other code. */
__attribute__((noinline)) __device__ static float4 plus_bf16_product(float4 c, uint4 a, uint32_t b0,
                                                                     uint32_t b1) {
    mma_bf16_by_8(c, a.x, a.y, b0);
    mma_bf16_by_8(c, a.z, a.w, b1);
    return c;
}

DEVICE static void mma_bf16(float4 &c, uint4 a, uint32_t b0, uint32_t b1) {
    c = plus_bf16_product(c, a, b0, b1);
}

#endif
