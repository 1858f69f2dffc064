/* Stands in for libcuda.so.1: a device on which queued work takes time until someone waits for it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void mock_queue_work(unsigned microseconds);
int cuInit(unsigned flags);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int size, int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuCtxSynchronize(void);
int cuCtxGetDevice(int *device);
int cuDeviceGetUuid(unsigned char uuid[16], int device);

enum { ERROR_OUT_OF_MEMORY = 2, ERROR_NO_DEVICE = 100 };

static unsigned queued_microseconds;

void mock_queue_work(unsigned microseconds) {
    queued_microseconds += microseconds;
}

int cuInit(unsigned flags) {
    return flags || getenv("MOCK_NO_CARD") ? ERROR_NO_DEVICE : 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Mock card %d", device);
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &queued_microseconds;
    return device || getenv("MOCK_CARD_IS_FULL") ? ERROR_OUT_OF_MEMORY : 0;
}

int cuCtxSetCurrent(void *context) {
    return context != &queued_microseconds;
}

int cuCtxSynchronize(void) {
    usleep(queued_microseconds);
    queued_microseconds = 0;
    return 0;
}

int cuCtxGetDevice(int *device) {
    *device = 0;
    return 0;
}

int cuDeviceGetUuid(unsigned char uuid[16], int device) {
    for (int i = 0; i < 16; i++)
        uuid[i] = (unsigned char)(device + i);
    return 0;
}
