#include "common/dense/trainer/library.h"

#include "common/hooks.h"
#include "common/openblas/blas.h"
#include "common/options.h"
#include "common/storage/options.h"

int variant_probe(const struct mlpbench_services *services) {
    return blas_load(services);
}

void library_start(const struct mlpbench_job *job) {
    blas_start(job);
}

bool library_keeps_w1_by_unit(const struct mlpbench_job *job) {
    return option_is(job, STORAGE_OPTION_COUNT, "by_unit");
}
