#include "build_tools.h"
#include "common/hooks.h"

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "cuda-naive",
    .role = MLPBENCH_V2,
    .summary = "one kernel for each operation, allocation and copies for each sample, atomics",
    .build = BUILD_NVCC " " BUILD_NVCC_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    VARIANT_HOOKS,
};
