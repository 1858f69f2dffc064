/* Stands in for libgomp's plugin for NVIDIA cards. MOCK_DEVICE_CODE is a shared library built from
 * the same source as the program, and the device runs its host code in place of the PTX, which must
 * have arrived unchanged. Memory is the process's own.
 *
 * MOCK_CARDS is their number, and MOCK_FAIL_AT_LAUNCH makes that launch fail as a GPU's does. */
#include "offload/gomp.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { TEAMS_ARGUMENT = 1 << 8, ARGUMENT_MASK = 0xff << 8 };

/* Functions, and then variables, each of which is an address and a size. */
struct host_table {
    const uintptr_t *functions, *functions_end, *variables, *variables_end;
};

static const struct host_table *host_code;
static const struct gomp_image *own_image;
static _Thread_local bool is_in_region;

static long setting(const char *name, long usual) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : usual;
}

_Noreturn static void die(const char *reason) {
    fprintf(stderr, "\nlibgomp: %s\n", reason);
    exit(EXIT_FAILURE);
}

/* The library binds to these three instead of libgomp's. */
void GOMP_offload_register_ver(unsigned version, const void *table, int type, const void *image) {
    (void)version, (void)type;
    host_code = table;
    own_image = image;
}

void GOMP_offload_unregister_ver(void) {
}

int omp_is_initial_device(void) {
    return !is_in_region;
}

unsigned GOMP_OFFLOAD_version(void) {
    return GOMP_INTERFACE;
}

const char *GOMP_OFFLOAD_get_name(void) {
    return "nvptx";
}

unsigned GOMP_OFFLOAD_get_caps(void) {
    return GOMP_CAN_OPENMP;
}

int GOMP_OFFLOAD_get_type(void) {
    return GOMP_TYPE_NVIDIA;
}

int GOMP_OFFLOAD_get_num_devices(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? 0 : (int)setting("MOCK_CARDS", 1);
}

union gomp_property GOMP_OFFLOAD_openacc_get_property(int device, int property) {
    static char name[32];
    snprintf(name, sizeof name, "Test device %d", device);
    return (union gomp_property){property == GOMP_PROPERTY_NAME ? name : NULL};
}

bool GOMP_OFFLOAD_init_device(int device) {
    (void)device;
    return dlopen(GOMP_PLUGIN_FILE, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL) &&
           dlopen(getenv("MOCK_DEVICE_CODE"), RTLD_NOW) && own_image;
}

bool GOMP_OFFLOAD_fini_device(int device) {
    return device >= 0;
}

static bool is_own(const struct gomp_image *image) {
    bool same = image->part_count == own_image->part_count &&
                image->kernel_count == own_image->kernel_count &&
                image->variable_count == own_image->variable_count;
    for (unsigned i = 0; same && i < image->part_count; i++)
        same = image->parts[i].size == own_image->parts[i].size &&
               memcmp(image->parts[i].code, own_image->parts[i].code, image->parts[i].size) == 0;
    for (unsigned i = 0; same && i < image->kernel_count; i++)
        same = strcmp(image->kernels[i].name, own_image->kernels[i].name) == 0;
    for (unsigned i = 0; same && i < image->variable_count; i++)
        same = strcmp(image->variables[i], own_image->variables[i]) == 0;
    return same;
}

int GOMP_OFFLOAD_load_image(int device, unsigned version, const struct gomp_image *image,
                            struct gomp_span **spans) {
    (void)device;
    if (version != GOMP_IMAGE_VERSION || !is_own(image))
        die("the image is not that of MOCK_DEVICE_CODE");
    struct gomp_span *span = *spans =
        calloc(image->kernel_count + image->variable_count + 1, sizeof *span);
    for (const uintptr_t *at = host_code->functions; at < host_code->functions_end; at++)
        *span++ = (struct gomp_span){*at, *at + 1};
    for (const uintptr_t *at = host_code->variables; at < host_code->variables_end; at += 2)
        *span++ = (struct gomp_span){at[0], at[0] + at[1]};
    return (int)(span - *spans) + 1;
}

bool GOMP_OFFLOAD_unload_image(int device, unsigned version, const struct gomp_image *image) {
    (void)device, (void)version;
    return is_own(image);
}

void *GOMP_OFFLOAD_alloc(int device, size_t size) {
    (void)device;
    return size >> 40 ? NULL : malloc(size);
}

bool GOMP_OFFLOAD_free(int device, void *address) {
    (void)device;
    free(address);
    return true;
}

bool GOMP_OFFLOAD_dev2dev(int device, void *to, const void *from, size_t size) {
    (void)device;
    memcpy(to, from, size);
    return true;
}

bool GOMP_OFFLOAD_host2dev(int device, void *to, const void *from, size_t size) {
    return GOMP_OFFLOAD_dev2dev(device, to, from, size);
}

bool GOMP_OFFLOAD_dev2host(int device, void *to, const void *from, size_t size) {
    return GOMP_OFFLOAD_dev2dev(device, to, from, size);
}

void GOMP_OFFLOAD_run(int device, void *kernel, void *variables, void **arguments) {
    static long launches;
    void (*function)(void *variables);
    (void)device;
    if (((uintptr_t)arguments[0] & ARGUMENT_MASK) != TEAMS_ARGUMENT)
        die("the launch's arguments do not start with the number of teams");
    if (++launches == setting("MOCK_FAIL_AT_LAUNCH", 0))
        die("cuCtxSynchronize error: an illegal memory access was encountered");
    memcpy(&function, &kernel, sizeof kernel);
    is_in_region = true;
    function(variables);
    is_in_region = false;
}
