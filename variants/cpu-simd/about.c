#include "build_tools.h"
#include "common/hooks.h"

static const struct mlpbench_option options[] = {
    {sizeof *options, "isa", "auto,avx512,avx2,portable", "auto",
     "the vector instructions; auto takes the widest that the CPU has"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "cpu-simd",
    .summary = "vector kernels that skip zero pixels, on one or more threads",
    .build = BUILD_COMPILER " " BUILD_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    VARIANT_HOOKS,
};
