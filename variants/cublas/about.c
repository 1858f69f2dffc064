#include "build_tools.h"
#include "common/hooks.h"
#include "common/storage/options.h"

static const struct mlpbench_option options[] = {STORAGE_OPTIONS};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "cublas",
    .role = MLPBENCH_V6,
    .summary = "cuBLAS GemmEx, fused bias and activation, each step one CUDA graph",
    .build = BUILD_NVCC " " BUILD_NVCC_FLAGS,
    .precisions = MLPBENCH_FP32 | MLPBENCH_TF32 | MLPBENCH_FP16 | MLPBENCH_BF16,
    .default_precision = MLPBENCH_TF32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    VARIANT_HOOKS,
    .answer = variant_answer,
    .size_options = STORAGE_SIZE_OPTIONS,
};
