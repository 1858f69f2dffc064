#include "build_tools.h"
#include "common/hooks.h"

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "cublas",
    .summary = "cuBLAS GemmEx, fused bias and activation, each step one CUDA graph",
    .build = BUILD_NVCC " " BUILD_NVCC_FLAGS,
    .precisions = MLPBENCH_FP32 | MLPBENCH_TF32 | MLPBENCH_FP16 | MLPBENCH_BF16,
    .default_precision = MLPBENCH_TF32,
    VARIANT_HOOKS,
};
