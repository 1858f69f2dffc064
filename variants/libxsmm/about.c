#include "build_tools.h"
#include "common/hooks.h"
#include "common/storage/options.h"

static const struct mlpbench_option options[] = {STORAGE_OPTIONS};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "libxsmm",
    .role = MLPBENCH_PEER,
    .summary = "LIBXSMM's kernels, generated for each shape, with the update inside them",
    .build = BUILD_COMPILER " " BUILD_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    VARIANT_HOOKS,
    .answer = variant_answer,
    .size_options = STORAGE_SIZE_OPTIONS,
};
