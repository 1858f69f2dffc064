/* A profiler of the kind that NVTX_INJECTION64_PATH names. It appends each range, indented by its
 * depth, to the file named by MOCK_RANGES. */
int InitializeInjectionNvtx2(const void *(*get_table)(unsigned id));

#ifdef HAVE_NVTX
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

static int depth;

static int push(const char *name) {
    const char *path = getenv("MOCK_RANGES");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%*s%s\n", depth, "", name);
        fclose(file);
    }
    return depth++;
}

static int pop(void) {
    return --depth;
}

int InitializeInjectionNvtx2(const void *(*get_table)(unsigned id)) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size))
        return 0;
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
#endif
