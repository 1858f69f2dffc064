/* Stands in for libnvidia-ml.so.1: one or two cards, whose state comes from MOCK_* environment
 * variables. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { SUCCESS = 0, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, CLOCK_SM = 1 };
static char cards[][48] = {"GPU-00010203-0405-0607-0809-0a0b0c0d0e0f",
                           "GPU-10111213-1415-1617-1819-1a1b1c1d1e1f"};

static unsigned setting(const char *name, unsigned usual) {
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 0) : usual;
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
    *handle = cards[strcmp(uuid, cards[1]) == 0];
    return strcmp(uuid, *handle) == 0 ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetName(void *handle, char *text, unsigned size) {
    snprintf(text, size, "%s", handle ? "Mock GPU" : "");
    return SUCCESS;
}

int nvmlDeviceGetUUID(void *handle, char *text, unsigned size) {
    snprintf(text, size, "%s", (char *)handle);
    return SUCCESS;
}

/* Readings alternate between before and after training. */
int nvmlDeviceGetClockInfo(void *handle, int clock, unsigned *mhz) {
    static unsigned readings;
    (void)handle;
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
    (void)handle, (void)processes;
    *count = setting("MOCK_PROCESSES", 1);
    return *count ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(void *handle, unsigned *count, void *processes) {
    (void)handle, (void)processes;
    *count = 0;
    return SUCCESS;
}
