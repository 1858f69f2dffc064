#include "build_tools.h"
#include "common/hooks.h"
#include "options.h"

static const struct mlpbench_option options[OPTION_COUNT] = {
    [OPTION_ISA] = {sizeof *options, "isa", "auto,avx512,avx2,portable", "auto",
                    "the vector instructions; auto takes the widest that the CPU has"},
    [OPTION_SLAB] = {sizeof *options, "slab", "4,6,8,12", "8",
                     "vectors of hidden units that are summed at once"},
    [OPTION_BLOCK_ROWS] = {sizeof *options, "block_rows", "4,16,64", "16",
                           "rows that go through the second layer together"},
    [OPTION_SCHEDULE] = {sizeof *options, "schedule",
                         "by_rows,by_units,overlap_slabs,overlap_tiles", "by_rows",
                         "the first layer's order; the last two start the next batch on each piece "
                         "of W1 as it is updated"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "cpu-simd",
    .summary = "vector kernels that skip zero pixels, on one or more threads",
    .build = BUILD_COMPILER " " BUILD_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = OPTION_COUNT,
    VARIANT_HOOKS,
    .answer = variant_answer,
    .together = variant_together,
    .tiling_options = "slab,block_rows",
    .ordering_options = "schedule",
};
