/* The private interface between GCC 12's libgomp and its plugin for NVIDIA cards, as far as OpenMP
 * uses it. GCC 13 changed it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GOMP_PLUGIN_FILE "libgomp-plugin-nvptx.so.1"

enum {
    GOMP_INTERFACE = 1,
    GOMP_IMAGE_VERSION = 1 << 16 | 1, /* of the interface, and of the PTX image */
    GOMP_TYPE_NVIDIA = 5,
    GOMP_CAN_OPENMP = 1 << 2,
    GOMP_PROPERTY_NAME = 0x10001,
    GOMP_VALUE_FOLLOWS = 1 << 7, /* in a launch's arguments, which otherwise end at a zero */
};

struct gomp_ptx {
    const char *code;
    size_t size;
};

struct gomp_kernel {
    const char *name;
    unsigned short dimensions[3];
};

/* What the compiler leaves in a program. */
struct gomp_image {
    const struct gomp_ptx *parts;
    unsigned part_count;
    const char *const *variables;
    unsigned variable_count;
    const struct gomp_kernel *kernels;
    unsigned kernel_count;
};

/* Loading an image gives one for each kernel and variable, and one more. libgomp frees the array.
 */
struct gomp_span {
    uintptr_t start, end;
};

unsigned GOMP_OFFLOAD_version(void);
const char *GOMP_OFFLOAD_get_name(void);
unsigned GOMP_OFFLOAD_get_caps(void);
int GOMP_OFFLOAD_get_type(void);
int GOMP_OFFLOAD_get_num_devices(void);
bool GOMP_OFFLOAD_init_device(int device);
bool GOMP_OFFLOAD_fini_device(int device);
int GOMP_OFFLOAD_load_image(int device, unsigned version, const struct gomp_image *image,
                            struct gomp_span **spans);
bool GOMP_OFFLOAD_unload_image(int device, unsigned version, const struct gomp_image *image);
void *GOMP_OFFLOAD_alloc(int device, size_t size);
bool GOMP_OFFLOAD_free(int device, void *address);
bool GOMP_OFFLOAD_host2dev(int device, void *to, const void *from, size_t size);
bool GOMP_OFFLOAD_dev2host(int device, void *to, const void *from, size_t size);
bool GOMP_OFFLOAD_dev2dev(int device, void *to, const void *from, size_t size);
void GOMP_OFFLOAD_run(int device, void *kernel, void *variables, void **arguments);

/* OpenACC's, which only the server calls. */
union gomp_property {
    const char *text;
    size_t number;
};
union gomp_property GOMP_OFFLOAD_openacc_get_property(int device, int property);
