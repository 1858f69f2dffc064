#include "build_tools.h"
#include "common/hooks.h"

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "openmp-target",
    .summary = "both passes as OpenMP target regions, on this machine's GPU or a server's",
    .build = BUILD_COMPILER " " BUILD_FLAGS " " BUILD_OFFLOAD_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    VARIANT_HOOKS,
};
