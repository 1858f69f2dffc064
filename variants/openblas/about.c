#include "build_tools.h"
#include "common/hooks.h"
#include "common/storage/options.h"

static const struct mlpbench_option options[] = {
    STORAGE_OPTIONS,
    {sizeof *options, "w1_layout", "by_unit,by_input", "by_unit",
     "what a row of W1 belongs to; which is faster depends on the batch size and the CPU"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "openblas",
    .role = MLPBENCH_PEER,
    .summary = "OpenBLAS products, with the update inside them",
    .build = BUILD_COMPILER " " BUILD_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    VARIANT_HOOKS,
    .answer = variant_answer,
    .size_options = STORAGE_SIZE_OPTIONS,
};
