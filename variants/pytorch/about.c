#include "common/python/builtin.h"

static const struct mlpbench_option options[] = {
    {sizeof *options, "mode", "graph,eager", "graph",
     "gradients by hand, replayed as CUDA graphs on a GPU; or autograd and an optimizer"},
    {sizeof *options, "device", "auto,gpu,cpu", "auto", "auto is the GPU if the machine has one"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .name = "pytorch",
    .role = MLPBENCH_PEER,
    .summary = "PyTorch: CUDA graphs, or eager autograd",
    .precisions = MLPBENCH_FP32 | MLPBENCH_TF32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    VARIANT_HOOKS,
};

PYTHON_VARIANT("variants/pytorch/pytorch_trainer.py", "torch");
