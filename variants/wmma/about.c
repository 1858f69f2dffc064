#include "build_tools.h"
#include "common/hooks.h"
#include "options.h"

static const struct mlpbench_option options[OPTION_COUNT] = {
    [OPTION_MASTER_WEIGHTS] = {sizeof *options, "master_weights", "on,off", "on",
                               "keep the weights in fp32; off rounds them after each step"},
    [OPTION_LOSS_SCALING] = {sizeof *options, "loss_scaling", "on,off", "on",
                             "scale the errors up before they are rounded"},
    [OPTION_FORWARD_WARPS] = {sizeof *options, "forward_warps", "4,8,16", "16",
                              "warps that share out the inputs for a tile of the hidden layer"},
    [OPTION_UPDATE_WARPS] = {sizeof *options, "update_warps", "1,2,4,8,16", "8",
                             "warps that share out the batch for a tile of weights"},
    [OPTION_UPDATE_STREAM] = {sizeof *options, "update_stream", "on,off", "on",
                              "update the output layer on a stream of its own"},
    [OPTION_JOINT_UPDATE] = {sizeof *options, "joint_update", "on,off", "off",
                             "update both layers in one launch"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "wmma",
    .role = MLPBENCH_V4,
    .summary = "cuda-optimized, with every product on tensor cores through WMMA",
    .build = BUILD_NVCC " " BUILD_NVCC_FLAGS,
    .precisions = MLPBENCH_TF32 | MLPBENCH_FP16 | MLPBENCH_BF16,
    .default_precision = MLPBENCH_FP16,
    .options = options,
    .option_count = OPTION_COUNT,
    VARIANT_HOOKS,
    .answer = variant_answer,
    .tiling_options = "update_warps,forward_warps",
    .ordering_options = "joint_update,update_stream",
};
