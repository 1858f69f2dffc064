#include "build_tools.h"
#include "common/hooks.h"
#include "options.h"

static const struct mlpbench_option options[] = {
    [OPTION_DEVICE] = {sizeof *options, "device", "cpu,gpu", "cpu",
                       "OpenBLAS, or cuBLAS with a machine's cards dealt out to its ranks"},
    [OPTION_OVERLAP] = {sizeof *options, "overlap", "off,on", "off",
                        "all-reduce the second layer during the first layer's backward pass"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "data-parallel",
    .summary = "each batch split over MPI ranks, which all-reduce their gradients",
    .build = BUILD_COMPILER " " BUILD_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    VARIANT_HOOKS,
    .serve = variant_serve,
};
