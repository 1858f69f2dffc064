#include "build_tools.h"
#include "common/hooks.h"
#include "options.h"

#define SWITCH(name, usual, help)                                                                  \
    { sizeof *options, name, "on,off", usual, help }

static const struct mlpbench_option options[OPTION_COUNT] = {
    [OPTION_PINNED] = SWITCH("pinned", "on", "gather rows into pinned memory"),
    [OPTION_DOUBLE_BUFFER] =
        SWITCH("double_buffer", "on", "copy the next rows while the device trains on the last"),
    [OPTION_UPDATE_STREAM] =
        SWITCH("update_stream", "on", "update the output layer on a stream of its own"),
    [OPTION_FUSED_RELU] = SWITCH("fused_relu", "on", "apply ReLU in the product's kernel"),
    [OPTION_WARP_REDUCE] =
        SWITCH("warp_reduce", "on", "sum the forward products by shuffles, not in shared memory"),
    [OPTION_STATIC_BUFFERS] =
        SWITCH("static_buffers", "on", "allocate activations once, not for each step"),
    [OPTION_BLOCK_SIZE] = {sizeof *options, "block_size", "tuned,32,64,128,256,512", "tuned",
                           "threads in a block; tuned gives each kernel its own number"},
    [OPTION_SINGLE_KERNEL] =
        SWITCH("single_kernel", "off", "one kernel for the forward and the backward pass"),
    [OPTION_TRANSPOSED] = SWITCH("transposed", "off", "keep W1 with a row for each input"),
    [OPTION_SHARED_TILES] =
        SWITCH("shared_tiles", "off", "take the hidden layer's product through shared memory"),
    [OPTION_TEXTURE] = SWITCH("texture", "off", "fetch W1 through a texture"),
    [OPTION_UNROLL] =
        SWITCH("unroll", "off", "unroll the hidden layer's product by hand, not by the compiler"),
    [OPTION_STREAMS] = {sizeof *options, "streams", "1,2,3,4,6,8", "3",
                        "the second updates, the third copies, and more share out W1's update"},
    [OPTION_FORWARD_TILE] = {sizeof *options, "forward_tile", "2x2,4x4,4x8,8x4", "4x4",
                             "a warp's samples by its units, in the hidden layer's product"},
    [OPTION_UPDATE_TILE] = {sizeof *options, "update_tile", "4,8,16", "4",
                            "hidden units that a block updates"},
    [OPTION_JOINT_UPDATE] = SWITCH("joint_update", "off", "update both layers in one launch"),
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "cuda-optimized",
    .role = MLPBENCH_V3,
    .summary = "batches, pinned double buffers, streams, fused kernels, warp reductions",
    .build = BUILD_NVCC " " BUILD_NVCC_FLAGS,
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = OPTION_COUNT,
    VARIANT_HOOKS,
    .answer = variant_answer,
    .tiling_options = "forward_tile,update_tile,block_size",
    .ordering_options = "joint_update,update_stream,single_kernel,streams",
};
