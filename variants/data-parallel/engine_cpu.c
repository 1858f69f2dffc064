#include "common/dense/loops.h"
#include "common/hooks.h"
#include "common/openblas/blas.h"
#include "engine.h"

static int open_blas(const struct mlpbench_job *job, int local_rank) {
    (void)local_rank;
    TRY(blas_load(job->services));
    job->services->report_fact("device", "cpu");
    blas_start(job);
    return MLPBENCH_OK;
}

static int make_twin(const void *host, size_t bytes, void **twin) {
    (void)bytes;
    *twin = (void *)host;
    return MLPBENCH_OK;
}

static void copy_nothing(void *to, const void *from, size_t bytes) {
    (void)to, (void)from, (void)bytes;
}

static int wait_for_nothing(void) {
    return MLPBENCH_OK;
}

static void close_nothing(void) {
}

const struct engine engine_cpu = {open_blas,       make_twin,        copy_nothing,
                                  matrix_multiply, loops_gather,     loops_gate,
                                  loops_add,       wait_for_nothing, close_nothing};
