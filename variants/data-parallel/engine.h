/* Where a rank computes. Every buffer is on the host, where MPI can reach it, and has a twin that
 * the engine works on; on a CPU the two are one. A process opens one engine, once. */
#pragma once

#include "common/dense/matrix.h"

#include <mlpbench/variant.h>

struct engine {
    /* `local_rank` counts the ranks on this machine. */
    int (*open)(const struct mlpbench_job *job, int local_rank);
    /* Makes a twin with the same content, which lasts until `close`. */
    int (*make_twin)(const void *host, size_t bytes, void **twin);

    /* These may only queue their work, and leave any error for `wait`. A copy goes either way, is
     * in order with the rest, and has finished with the host's side when it returns. */
    void (*copy)(void *to, const void *from, size_t bytes);
    void (*multiply)(struct matrix c, struct matrix a, struct matrix b, float keep);
    void (*gather)(struct matrix input, const uint8_t *pixels, const uint32_t *order, size_t left);
    void (*gate)(struct matrix matrix, const float *gates);
    void (*add)(float *to, const float *from, size_t count);

    int (*wait)(void);
    void (*close)(void);
};

#ifdef __cplusplus
extern "C" {
#endif

extern const struct engine engine_cpu;
/* Its address is NULL in a build without cuBLAS. */
extern const struct engine engine_gpu __attribute__((weak));

#ifdef __cplusplus
}
#endif
