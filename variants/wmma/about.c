#include "build_tools.h"
#include "common/hooks.h"
#include "options.h"

static const struct mlpbench_option options[OPTION_COUNT] = {
    [OPTION_MASTER_WEIGHTS] = {sizeof *options, "master_weights", "on,off", "on",
                               "keep the weights in fp32; off rounds them after each step"},
    [OPTION_LOSS_SCALING] = {sizeof *options, "loss_scaling", "on,off", "on",
                             "scale the errors up before they are rounded"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "wmma",
    .summary = "cuda-optimized, with every product on tensor cores through WMMA",
    .build = BUILD_NVCC " " BUILD_NVCC_FLAGS,
    .precisions = MLPBENCH_TF32 | MLPBENCH_FP16 | MLPBENCH_BF16,
    .default_precision = MLPBENCH_FP16,
    .options = options,
    .option_count = OPTION_COUNT,
    VARIANT_HOOKS,
};
