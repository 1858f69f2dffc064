#include "build_tools.h"
#include "common/hooks.h"

static const struct mlpbench_option options[] = {
    {sizeof *options, "backward", "host,device", "host",
     "where the backward pass and the update run; the report's is host"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "openacc",
    .role = MLPBENCH_V5,
    .summary = "sequential's loops with OpenACC directives, offloaded by GCC",
    .build = BUILD_COMPILER " " BUILD_FLAGS " " BUILD_OFFLOAD_FLAGS,
    .precisions = MLPBENCH_FP64,
    .default_precision = MLPBENCH_FP64,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    VARIANT_HOOKS,
};
