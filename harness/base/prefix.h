/* The build folder, an installation and a bundle share one layout, found from the running binary.
 */
#pragma once

#define PREFIX_PROGRAM "bin/mlpbench"
#define PREFIX_PLUGINS "lib/mlpbench"
#define PREFIX_STAND_INS "lib/mlpbench/unavailable"
#define PREFIX_WORKER "libexec/mlpbench/mlpbench-worker"
#define PREFIX_GPU_LIMITS "libexec/mlpbench/mlpbench-gpu-limits"
#define PREFIX_MNIST "share/mlpbench/datasets/mnist"
#define PREFIX_PLOTS "share/mlpbench/plots"
#define PREFIX_SWEEP "share/mlpbench/sweep.conf"
/* For the worker, which lies one folder deeper than mlpbench does. */
#define PREFIX_FORWARDER "../lib/mlpbench/remote/libgomp-plugin-nvptx.so.1"
#define PREFIX_OFFLOAD_SERVER "../libexec/mlpbench/mlpbench-offload-server"
#define PREFIX_NVTX_RELAY "../libexec/mlpbench/nvtx-relay.so"
#define PREFIX_PYTHON_ADAPTER "../libexec/mlpbench/python-adapter.so"

/* The absolute path of one of the above. Release with free(). */
char *prefix_path(const char *relative);
