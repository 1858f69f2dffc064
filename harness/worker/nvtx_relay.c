/* A library of its own; see nvtx.h. */
#include "worker/nvtx.h"

/* Set by the worker. It stays NULL in any other program that inherits the variable. */
nvtx_initializer *mlpbench_nvtx_initializer;

nvtx_initializer InitializeInjectionNvtx2;

int InitializeInjectionNvtx2(nvtx_table_getter *get_table) {
    return mlpbench_nvtx_initializer ? mlpbench_nvtx_initializer(get_table) : 0;
}
