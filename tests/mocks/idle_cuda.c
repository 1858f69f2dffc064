/* A driver that is just enough for libgomp's real plugin. Its card computes nothing, and appends
 * the PTX that it links and the launches that it gets to the file MOCK_LOG. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { NO_CONTEXT = 201, NOT_FOUND = 500, WARP_SIZE = 10, FUNCTION_REGISTERS = 4 };

static int has_context;

static FILE *open_log(void) {
    FILE *log = fopen(getenv("MOCK_LOG") ?: "/dev/null", "a");
    if (!log)
        abort();
    return log;
}

int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size) {
    snprintf(name, (size_t)size, "Idle card");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute) {
    *value = attribute == WARP_SIZE ? 32 : 16384;
    return 0;
}

int cuCtxCreate_v2(void **context) {
    has_context = 1;
    *context = &has_context;
    return 0;
}

int cuCtxGetCurrent(void **context) {
    *context = has_context ? &has_context : NULL;
    return 0;
}

int cuCtxGetDevice(int *device) {
    *device = 0;
    return has_context ? 0 : NO_CONTEXT;
}

int cuLinkAddData_v2(void *link, int type, const char *code, size_t size) {
    (void)link, (void)type;
    FILE *log = open_log();
    fwrite(code, 1, size, log);
    return fclose(log);
}

int cuModuleGetFunction(const void **function, void *module, const char *name) {
    (void)module;
    *function = name;
    return 0;
}

int cuModuleGetGlobal_v2(void) {
    return NOT_FOUND;
}

int cuFuncGetAttribute(int *value, int attribute) {
    *value = attribute == FUNCTION_REGISTERS ? 32 : 1024;
    return 0;
}

int cuLaunchKernel(const char *function, int teams, int y, int z, int lanes, int warps) {
    FILE *log = open_log();
    fprintf(log, "launch %s: %d teams of %d warps of %d\n", function, teams * y * z, warps, lanes);
    return fclose(log);
}

int cuMemAlloc_v2(void **address, size_t size) {
    *address = calloc(1, size);
    return 0;
}

int cuMemGetAddressRange_v2(void **base, size_t *size, void *address) {
    *base = address;
    *size = (size_t)1 << 40;
    return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
    return 0;
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) {
    return cuMemcpyHtoD_v2(to, from, size);
}

/* The plugin wants these to exist, and nothing more of them. */
#define SUCCEEDS(name)                                                                             \
    int name(void) {                                                                               \
        return 0;                                                                                  \
    }
SUCCEEDS(cuCtxDestroy_v2)
SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuCtxPushCurrent_v2)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuDeviceTotalMem_v2)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventElapsedTime)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuGetErrorString)
SUCCEEDS(cuInit)
SUCCEEDS(cuLinkComplete)
SUCCEEDS(cuLinkCreate)
SUCCEEDS(cuLinkCreate_v2)
SUCCEEDS(cuLinkDestroy)
SUCCEEDS(cuMemAllocHost_v2)
SUCCEEDS(cuMemFreeHost)
SUCCEEDS(cuMemFree_v2)
SUCCEEDS(cuMemGetInfo_v2)
SUCCEEDS(cuMemHostGetDevicePointer_v2)
SUCCEEDS(cuMemcpy)
SUCCEEDS(cuMemcpyDtoDAsync_v2)
SUCCEEDS(cuMemcpyDtoHAsync_v2)
SUCCEEDS(cuMemcpyHtoDAsync_v2)
SUCCEEDS(cuModuleLoad)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuOccupancyMaxPotentialBlockSize)
SUCCEEDS(cuStreamAddCallback)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent)
SUCCEEDS(cuLinkAddData)
SUCCEEDS(cuDriverGetVersion)
