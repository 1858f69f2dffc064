/* Stands in for libnvidia-ml.so.1: one or two cards, whose state comes from MOCK_* environment
 * variables. */
#include "cards.h"

#include <stdio.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, CLOCK_SM = 1 };

static bool is_instance(const char *handle) {
    return *handle == 'M';
}

int nvmlInit_v2(void) {
    return SUCCESS;
}

int nvmlSystemGetDriverVersion(char *text, unsigned size) {
    snprintf(text, size, "%u.1", setting("MOCK_DRIVER", 580));
    return SUCCESS;
}

int nvmlSystemGetCudaDriverVersion(int *version) {
    *version = 12040;
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = setting("MOCK_CARDS", 1);
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **handle) {
    *handle = cards[index % 2];
    return index < setting("MOCK_CARDS", 1) ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **handle) {
    for (unsigned i = 0; i < MOCK_DEVICES; i++) {
        *handle = cards[i];
        if (exists(i) && strcmp(uuid, cards[i]) == 0)
            return SUCCESS;
    }
    return NOT_FOUND;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void *instance, void **handle) {
    *handle = cards[0];
    return is_instance(instance) ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetName(void *handle, char *text, unsigned size) {
    snprintf(text, size, "%s", is_instance(handle) ? "Mock GPU MIG 1g" : "Mock GPU");
    return SUCCESS;
}

int nvmlDeviceGetUUID(void *handle, char *text, unsigned size) {
    snprintf(text, size, "%s", (char *)handle);
    return SUCCESS;
}

/* Readings alternate between before and after training. */
int nvmlDeviceGetClockInfo(void *handle, int clock, unsigned *mhz) {
    static unsigned readings;
    if (is_instance(handle))
        return NOT_SUPPORTED;
    *mhz = clock != CLOCK_SM ? 3000 : readings++ % 2 ? setting("MOCK_LATER_MHZ", 2000) : 2000;
    return SUCCESS;
}

/* The older name, which is all that drivers before 535 have. */
int nvmlDeviceGetCurrentClocksThrottleReasons(void *handle, unsigned long long *bits) {
    (void)handle;
    *bits = setting("MOCK_THROTTLE", 0);
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *handle, unsigned *count, void *processes) {
    (void)processes;
    bool has_tenants = handle == cards[0] && exists(MOCK_FIRST_INSTANCE);
    *count = setting("MOCK_PROCESSES", 1) + has_tenants;
    return *count ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(void *handle, unsigned *count, void *processes) {
    (void)handle, (void)processes;
    *count = 0;
    return SUCCESS;
}
