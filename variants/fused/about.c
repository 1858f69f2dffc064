#include "build_tools.h"
#include "common/hooks.h"
#include "options.h"

static const struct mlpbench_option options[OPTION_COUNT] = {
    [OPTION_PATH] = {sizeof *options, "path", "auto,cluster,grid", "auto",
                     "cluster is the faster for small batches, where the card and shape allow it; "
                     "grid takes any"},
    [OPTION_CLUSTER_SIZE] =
        {sizeof *options, "cluster_size", "3,5,7,9", "9",
         "a cluster's blocks: one, and another for each 16 hidden units that it takes"},
    [OPTION_FORWARD_SIDE] = {sizeof *options, "forward_side", "auto,16,32,64", "auto",
                             "on the grid, the rows of a block's tile of the hidden layer"},
    [OPTION_UPDATE_ROWS] = {sizeof *options, "update_rows", "auto,128,256,1024", "auto",
                            "on the grid, the rows that a block loads at once for W1's update"},
    [OPTION_UPDATE_ORDER] =
        {sizeof *options, "update_order", "w1_first,w2_first", "w1_first",
         "on the grid; w2_first has idle blocks update W2 while the hidden errors are being found"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "fused",
    .summary = "each epoch one persistent tensor-core kernel",
    .build = BUILD_NVCC " " BUILD_NVCC_FLAGS,
    .precisions = MLPBENCH_FP32 | MLPBENCH_FP16 | MLPBENCH_BF16,
    .default_precision = MLPBENCH_FP16,
    .options = options,
    .option_count = OPTION_COUNT,
    VARIANT_HOOKS,
    .tiling_options = "forward_side,update_rows,cluster_size",
    .ordering_options = "update_order",
    .together = variant_together,
    .start_requests = variant_start_requests,
    .answer = variant_answer,
    .stop_requests = variant_stop_requests,
};
