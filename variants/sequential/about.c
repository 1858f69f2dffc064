#include "build_tools.h"
#include "common/hooks.h"

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "sequential",
    .role = MLPBENCH_V1,
    .summary = "plain C loops, one sample at a time",
    .build = BUILD_COMPILER " " BUILD_FLAGS,
    .precisions = MLPBENCH_FP64 | MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP64,
    VARIANT_HOOKS,
};
