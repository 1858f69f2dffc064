#include "worker/cuda_context.h"

#include <dlfcn.h>
#include <stdio.h>

enum { UUID_BYTES = 16, UUID_TEXT_BYTES = 41 };

/* From the driver API. Each returns 0 on success, and an error when no context is current. */
static int (*synchronize)(void);
static int (*get_device)(int *device);
static int (*get_uuid)(unsigned char uuid[UUID_BYTES], int device);

void cuda_context_find(void) {
    void *driver = synchronize ? NULL : dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (driver) {
        *(void **)&synchronize = dlsym(driver, "cuCtxSynchronize");
        *(void **)&get_device = dlsym(driver, "cuCtxGetDevice");
        *(void **)&get_uuid = dlsym(driver, "cuDeviceGetUuid");
    }
}

void cuda_context_wait(void) {
    if (synchronize)
        synchronize();
}

void cuda_context_uuid(char *text, size_t size) {
    int device;
    unsigned char uuid[UUID_BYTES];
    *text = '\0';
    if (size < UUID_TEXT_BYTES || !get_device || !get_uuid || get_device(&device) != 0 ||
        get_uuid(uuid, device) != 0)
        return;
    text += sprintf(text, "GPU");
    for (int i = 0; i < UUID_BYTES; i++)
        text += sprintf(text, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                        uuid[i]);
}
