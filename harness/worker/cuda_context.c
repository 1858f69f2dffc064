#include "worker/cuda_context.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { UUID_BYTES = 16, UUID_TEXT_BYTES = 41 };

/* From the driver API. Each returns 0 on success, and an error when no context is current. */
static int (*synchronize)(void);
static int (*get_device)(int *device);
static int (*get_count)(int *count);
static int (*get_context)(void **context);
static int (*get_attribute)(int *value, int attribute, int device);
static int (*get_uuid)(unsigned char uuid[UUID_BYTES], int device);

void cuda_context_find(void) {
    void *driver = synchronize ? NULL : dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (driver) {
        *(void **)&synchronize = dlsym(driver, "cuCtxSynchronize");
        *(void **)&get_device = dlsym(driver, "cuCtxGetDevice");
        *(void **)&get_count = dlsym(driver, "cuDeviceGetCount");
        *(void **)&get_context = dlsym(driver, "cuCtxGetCurrent");
        *(void **)&get_attribute = dlsym(driver, "cuDeviceGetAttribute");
        /* The first version names the whole card where a MIG instance is in use. */
        *(void **)&get_uuid = dlsym(driver, "cuDeviceGetUuid_v2");
    }
}

void cuda_context_wait(void) {
    if (synchronize)
        synchronize();
}

static void write_uuid(char *text, int device) {
    unsigned char uuid[UUID_BYTES];
    if (!get_uuid || get_uuid(uuid, device) != 0)
        return;
    text += sprintf(text, "GPU");
    for (int i = 0; i < UUID_BYTES; i++)
        text += sprintf(text, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                        uuid[i]);
}

void cuda_context_uuid(char *text, size_t size) {
    int device;
    *text = '\0';
    if (size >= UUID_TEXT_BYTES && get_device && get_device(&device) == 0)
        write_uuid(text, device);
}

void *cuda_context_handle(void) {
    void *context;
    return get_context && get_context(&context) == 0 ? context : NULL;
}

int cuda_context_card(void) {
    int device;
    return get_device && get_device(&device) == 0 ? device : 0;
}

static int attribute(int which) {
    int value;
    return get_attribute && get_attribute(&value, which, cuda_context_card()) == 0 ? value : 0;
}

struct multiprocessor cuda_context_multiprocessor(void) {
    enum { THREADS = 39, MAJOR = 75, SHARED_BYTES = 81, REGISTERS = 82, BLOCKS = 106, WARP = 32 };
    return (struct multiprocessor){attribute(MAJOR), attribute(THREADS) / WARP, attribute(BLOCKS),
                                   attribute(REGISTERS), attribute(SHARED_BYTES)};
}

unsigned cuda_context_card_count(void) {
    int count;
    return get_count && get_count(&count) == 0 ? (unsigned)count : 0;
}

void cuda_context_print_cards(const char *list) {
    if (list)
        setenv("CUDA_VISIBLE_DEVICES", list, 1);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*init)(unsigned flags), (*get)(int *device, int ordinal), device;
    if (!driver || !(*(void **)&init = dlsym(driver, "cuInit")) ||
        !(*(void **)&get = dlsym(driver, "cuDeviceGet")) || init(0) != 0)
        return;
    cuda_context_find();
    for (int i = 0; i < (int)cuda_context_card_count() && get(&device, i) == 0; i++) {
        char text[UUID_TEXT_BYTES] = "";
        write_uuid(text, device);
        puts(text);
    }
}
