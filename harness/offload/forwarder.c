/* Takes the place of libgomp's plugin for NVIDIA cards, and has a server make each of its calls.
 * Device addresses are the server's, and mean nothing here. A call returns when the server has
 * finished it, as the real plugin's do; a server that cannot finish one dies. */
#include "offload/client.h"
#include "offload/gomp.h"
#include "offload/image.h"

#include <dlfcn.h>
#include <stdlib.h>

/* A libgomp that expects another interface would drop this plugin, and run on the host. */
unsigned GOMP_OFFLOAD_version(void) {
    void *libgomp = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (libgomp && dlsym(libgomp, "omp_in_explicit_task"))
        wire_die("remote offloading needs GCC 12's libgomp, and this one is newer");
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
    return client_count_servers();
}

static uint64_t finish(const struct call *call, enum traffic_kind kind, size_t bytes) {
    uint64_t answer = client_answer(call);
    client_end(call, kind, bytes);
    return answer;
}

/* For a request that is all in one message. */
static uint64_t forward(int device, enum traffic_kind kind, struct wire_request request) {
    struct call call = client_ask(device, request);
    return finish(&call, kind, request.size);
}

bool GOMP_OFFLOAD_init_device(int device) {
    struct call call = client_ask(device, (struct wire_request){.order = WIRE_START});
    wire_receive(&call.server->wire, call.server->device, sizeof call.server->device);
    return finish(&call, TRAFFIC_START, 0);
}

bool GOMP_OFFLOAD_fini_device(int device) {
    return forward(device, TRAFFIC_START, (struct wire_request){.order = WIRE_STOP});
}

int GOMP_OFFLOAD_load_image(int device, unsigned version, const struct gomp_image *image,
                            struct gomp_span **spans) {
    if (version != GOMP_IMAGE_VERSION)
        wire_die("the program's device code has version %#x, and GCC 12's is %#x", version,
                 GOMP_IMAGE_VERSION);
    size_t size;
    char *packed = image_pack(image, &size);
    struct call call = client_ask(
        device, (struct wire_request){.order = WIRE_LOAD, .source = image, .size = size});
    wire_send_data(&call.server->wire, packed, size, call.compresses);
    uint64_t count = client_answer(&call);
    *spans = wire_allocate(count, sizeof **spans);
    wire_receive(&call.server->wire, *spans, count * sizeof **spans);
    client_end(&call, TRAFFIC_IMAGE, size);
    free(packed);
    return (int)count;
}

bool GOMP_OFFLOAD_unload_image(int device, unsigned version, const struct gomp_image *image) {
    (void)version;
    return forward(device, TRAFFIC_IMAGE,
                   (struct wire_request){.order = WIRE_UNLOAD, .source = image});
}

void *GOMP_OFFLOAD_alloc(int device, size_t size) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is no address in this process. */
    return (void *)forward(device, TRAFFIC_ALLOCATE,
                           (struct wire_request){.order = WIRE_ALLOCATE, .size = size});
}

bool GOMP_OFFLOAD_free(int device, void *address) {
    return forward(device, TRAFFIC_FREE,
                   (struct wire_request){.order = WIRE_FREE, .target = address});
}

bool GOMP_OFFLOAD_host2dev(int device, void *to, const void *from, size_t size) {
    struct call call = client_ask(
        device, (struct wire_request){.order = WIRE_TO_DEVICE, .target = to, .size = size});
    wire_send_data(&call.server->wire, from, size, call.compresses);
    return finish(&call, TRAFFIC_TO_DEVICE, size);
}

bool GOMP_OFFLOAD_dev2host(int device, void *to, const void *from, size_t size) {
    struct call call = client_ask(
        device, (struct wire_request){.order = WIRE_FROM_DEVICE, .source = from, .size = size});
    wire_receive_data(&call.server->wire, to, size);
    return finish(&call, TRAFFIC_FROM_DEVICE, size);
}

bool GOMP_OFFLOAD_dev2dev(int device, void *to, const void *from, size_t size) {
    return forward(
        device, TRAFFIC_ON_DEVICE,
        (struct wire_request){.order = WIRE_ON_DEVICE, .target = to, .source = from, .size = size});
}

void GOMP_OFFLOAD_run(int device, void *kernel, void *variables, void **arguments) {
    struct wire_request request = {.order = WIRE_LAUNCH, .target = kernel, .source = variables};
    for (size_t i = 0; arguments && arguments[i]; i++) {
        if (i + 2 >= WIRE_MOST_ARGUMENTS)
            wire_die("a launch has more than %d arguments", WIRE_MOST_ARGUMENTS - 2);
        request.arguments[i] = arguments[i];
        if ((uintptr_t)arguments[i] & GOMP_VALUE_FOLLOWS) {
            i++;
            request.arguments[i] = arguments[i];
        }
    }
    forward(device, TRAFFIC_LAUNCH, request);
}
