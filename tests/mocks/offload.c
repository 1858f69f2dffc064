/* Stands in for variants/openacc/offload.c, so that the variant's loops can be tested on a CPU. */
#include "openacc/offload.h"

int variant_probe(const struct mlpbench_services *services) {
    (void)services;
    return MLPBENCH_OK;
}

int offload_open(const struct mlpbench_services *services) {
    services->report_fact("device", "cpu");
    return MLPBENCH_OK;
}
