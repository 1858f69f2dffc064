/* mlpbench-offload-server: lends one card to rank 0, by making its calls on libgomp's real plugin.
 * It talks only through MPI, and so only to the job that it was launched with. */
#include "offload/gomp.h"
#include "offload/image.h"
#include "offload/wire.h"
#include "worker/traffic.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    __typeof__(GOMP_OFFLOAD_version) *version;
    __typeof__(GOMP_OFFLOAD_get_num_devices) *get_num_devices;
    __typeof__(GOMP_OFFLOAD_init_device) *init_device;
    __typeof__(GOMP_OFFLOAD_fini_device) *fini_device;
    __typeof__(GOMP_OFFLOAD_load_image) *load_image;
    __typeof__(GOMP_OFFLOAD_unload_image) *unload_image;
    __typeof__(GOMP_OFFLOAD_alloc) *alloc;
    __typeof__(GOMP_OFFLOAD_free) *free;
    __typeof__(GOMP_OFFLOAD_host2dev) *host2dev;
    __typeof__(GOMP_OFFLOAD_dev2host) *dev2host;
    __typeof__(GOMP_OFFLOAD_dev2dev) *dev2dev;
    __typeof__(GOMP_OFFLOAD_run) *run;
    __typeof__(GOMP_OFFLOAD_openacc_get_property) *openacc_get_property;
} real;

#define FIND(name) (*(void **)&real.name = dlsym(library, "GOMP_OFFLOAD_" #name))

/* The real plugin keeps pointers into an image for as long as that is loaded. */
struct loaded {
    const void *name;
    char *packed;
    struct gomp_image image;
    struct loaded *next;
};

struct server {
    struct wire wire;
    struct wire_greeting greeting;
    int rank, card;
    struct loaded *images;
    char piece[WIRE_PIECE_BYTES];
};

/* NULL, or why it has no card to lend. */
static const char *open_real_plugin(int32_t *device_count) {
    void *library = dlopen(GOMP_PLUGIN_FILE, RTLD_LAZY);
    if (!library)
        return "a library that it needs is missing (" GOMP_PLUGIN_FILE ")";
    if (dlsym(library, TRAFFIC_SYMBOL))
        return "the forwarder is on its library path too, and must be only on the program's";
    bool found = FIND(version) && FIND(get_num_devices) && FIND(init_device) && FIND(fini_device) &&
                 FIND(load_image) && FIND(unload_image) && FIND(alloc) && FIND(free) &&
                 FIND(host2dev) && FIND(dev2host) && FIND(dev2dev) && FIND(run) &&
                 FIND(openacc_get_property);
    if (!found || real.version() != GOMP_INTERFACE)
        return "its " GOMP_PLUGIN_FILE " is not GCC 12's";
    *device_count = real.get_num_devices();
    return *device_count > 0 ? NULL : "OpenMP finds none that it can use";
}

/* The real plugin has printed its own reason. */
static void require(const struct server *server, bool succeeded, const char *action) {
    if (!succeeded)
        wire_die("the offload server on %s, rank %d, could not %s", server->greeting.host,
                 server->rank, action);
}

static void answer(const struct server *server, uint64_t value) {
    wire_send(&server->wire, &value, sizeof value);
}

static void start(struct server *server, int card) {
    char name[WIRE_TEXT_BYTES] = "";
    server->card = card;
    require(server, real.init_device(card), "start its GPU");
    const char *given = real.openacc_get_property(card, GOMP_PROPERTY_NAME).text;
    snprintf(name, sizeof name, "%s", given && *given ? given : "an unnamed GPU");
    wire_send(&server->wire, name, sizeof name);
}

static void load(struct server *server, const struct wire_request *request) {
    struct loaded *loaded = wire_allocate(1, sizeof *loaded);
    loaded->name = request->source;
    loaded->packed = wire_allocate(request->size, 1);
    wire_receive_data(&server->wire, loaded->packed, request->size);
    loaded->image = image_unpack(loaded->packed, request->size);
    loaded->next = server->images;
    server->images = loaded;
    struct gomp_span *spans = NULL;
    int count = real.load_image(server->card, GOMP_IMAGE_VERSION, &loaded->image, &spans);
    require(server, count >= 0, "load the program's device code");
    answer(server, (uint64_t)count);
    wire_send(&server->wire, spans, (size_t)count * sizeof *spans);
    free(spans);
}

static void unload(struct server *server, const void *name) {
    struct loaded **link = &server->images;
    while (*link && (*link)->name != name)
        link = &(*link)->next;
    struct loaded *loaded = *link;
    if (!loaded)
        return;
    require(server, real.unload_image(server->card, GOMP_IMAGE_VERSION, &loaded->image),
            "unload the program's device code");
    *link = loaded->next;
    image_free(&loaded->image);
    free(loaded->packed);
    free(loaded);
}

static void copy(struct server *server, const struct wire_request *request) {
    for (size_t done = 0; done < request->size; done += WIRE_PIECE_BYTES) {
        size_t size = wire_piece(request->size - done);
        if (request->order == WIRE_TO_DEVICE) {
            wire_receive_data(&server->wire, server->piece, size);
            require(
                server,
                real.host2dev(server->card, (char *)request->target + done, server->piece, size),
                "copy to its GPU");
        } else {
            require(server,
                    real.dev2host(server->card, server->piece, (const char *)request->source + done,
                                  size),
                    "copy from its GPU");
            wire_send_data(&server->wire, server->piece, size, request->compresses);
        }
    }
}

static void obey(struct server *server, struct wire_request *request) {
    uint64_t result = true;
    switch (request->order) {
    case WIRE_START:
        start(server, (int)request->size);
        break;
    case WIRE_STOP:
        require(server, real.fini_device(server->card), "stop its GPU");
        break;
    case WIRE_LOAD:
        load(server, request);
        return;
    case WIRE_UNLOAD:
        unload(server, request->source);
        break;
    case WIRE_ALLOCATE:
        result = (uintptr_t)real.alloc(server->card, request->size);
        break;
    case WIRE_FREE:
        require(server, real.free(server->card, request->target), "free memory on its GPU");
        break;
    case WIRE_TO_DEVICE:
    case WIRE_FROM_DEVICE:
        copy(server, request);
        break;
    case WIRE_ON_DEVICE:
        require(server, real.dev2dev(server->card, request->target, request->source, request->size),
                "copy within its GPU");
        break;
    case WIRE_LAUNCH:
        real.run(server->card, request->target, (void *)request->source, request->arguments);
        break;
    default:
        require(server, false, "understand a request; it must be of the forwarder's build");
    }
    answer(server, result);
}

int main(int count, char **words) {
    static struct server server = {.wire.peer = WIRE_CLIENT};
    if (count == 1) {
        MPI_Init(&count, &words);
        MPI_Comm_rank(MPI_COMM_WORLD, &server.rank);
    }
    if (server.rank == WIRE_CLIENT)
        wire_die("an offload server takes no arguments, and is launched after its program: "
                 "mpirun -n 1 env LD_LIBRARY_PATH=PREFIX/lib/mlpbench/remote PROGRAM : -n 1 %s",
                 words[0]);
    const char *obstacle = open_real_plugin(&server.greeting.device_count);
    snprintf(server.greeting.obstacle, WIRE_TEXT_BYTES, "%s", obstacle ? obstacle : "");
    gethostname(server.greeting.host, WIRE_TEXT_BYTES - 1);
    wire_send(&server.wire, &server.greeting, sizeof server.greeting);
    for (;;) {
        struct wire_request request;
        wire_receive(&server.wire, &request, sizeof request);
        if (request.order == WIRE_LEAVE)
            break;
        obey(&server, &request);
    }
    wire_free(&server.wire);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
