/* OpenBLAS, loaded at run time so that it can be told which kernels to use. */
#pragma once

#include <mlpbench/variant.h>

/* As the CBLAS standard numbers them. */
enum { BLAS_ROW_MAJOR = 101, BLAS_COLUMN_MAJOR = 102, BLAS_PLAIN = 111, BLAS_TRANSPOSED = 112 };

struct blas {
    void (*sgemm)(int layout, int a_form, int b_form, int m, int n, int k, float alpha,
                  const float *a, int a_stride, const float *b, int b_stride, float beta, float *c,
                  int c_stride);
    void (*sgemv)(int layout, int a_form, int m, int n, float alpha, const float *a, int a_stride,
                  const float *x, int x_step, float beta, float *y, int y_step);
    void (*sger)(int layout, int m, int n, float alpha, const float *x, int x_step, const float *y,
                 int y_step, float *a, int a_stride);
};

/* Filled in by blas_load(). */
extern struct blas blas;

/* Declines if there is no OpenBLAS, or if it will not use this CPU's vector instructions. */
int blas_load(const struct mlpbench_services *services);

/* Sets the number of threads, and reports the library's version and kernels. */
void blas_start(const struct mlpbench_job *job);
