#include "offload/client.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define COMPRESSION_VARIABLE "MLPBENCH_OFFLOAD_COMPRESSION"

static struct server *servers;
static pthread_mutex_t *locks;
static int server_count;
static bool is_connected, compression_is_on;
static char obstacle[3 * WIRE_TEXT_BYTES];

static struct traffic traffic[TRAFFIC_KINDS];
static pthread_mutex_t traffic_lock = PTHREAD_MUTEX_INITIALIZER;

/* It runs after libgomp's own handler, which is registered later and stops the devices. */
static void disconnect(void) {
    for (struct server *server = servers; server < servers + server_count; server++) {
        struct wire_request request = {.order = WIRE_LEAVE};
        pthread_mutex_lock(server->lock);
        wire_send(&server->wire, &request, sizeof request);
        wire_free(&server->wire);
        pthread_mutex_unlock(server->lock);
    }
    MPI_Finalize();
}

static void meet(struct server *server) {
    struct wire_greeting *greeting = &server->greeting;
    wire_receive(&server->wire, greeting, sizeof *greeting);
    if (greeting->device_count < 1) {
        snprintf(obstacle, sizeof obstacle, "no GPU for the offload server on %s: %s",
                 greeting->host, greeting->obstacle);
        return;
    }
    for (const struct server *other = servers; other < server; other++)
        server->card += strcmp(other->greeting.host, greeting->host) == 0;
    server->card %= (uint64_t)greeting->device_count;
}

static const char *connect_servers(bool compresses) {
    int is_taken, threading, rank, size;
    MPI_Initialized(&is_taken);
    if (is_taken)
        return "a program that uses MPI itself cannot offload through it too";
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank != WIRE_CLIENT)
        return "the program must be rank 0, and every other rank an offload server";
    server_count = size - 1;
    servers = wire_allocate((size_t)server_count, sizeof *servers);
    locks = wire_allocate((size_t)server_count, sizeof(pthread_mutex_t));
    for (int i = 0; i < server_count; i++) {
        pthread_mutex_init(&locks[i], NULL);
        servers[i].lock = &locks[threading == MPI_THREAD_MULTIPLE ? i : 0];
        servers[i].wire.peer = i + 1;
        meet(&servers[i]);
    }
    atexit(disconnect);
    is_connected = true;
    compression_is_on = compresses;
    return server_count == 0 ? "no offload server was launched with the program"
           : *obstacle       ? obstacle
                             : NULL;
}

/* With no device, libgomp would run every region on the host without a word. */
int client_count_servers(void) {
    if (is_connected)
        return server_count;
    const char *codec = getenv(COMPRESSION_VARIABLE);
    bool compresses = codec && strcasecmp(codec, "zstd") == 0;
    if (codec && *codec && !compresses && strcasecmp(codec, "none") != 0)
        wire_die(COMPRESSION_VARIABLE " is '%.40s'; it must be none or zstd", codec);
    const char *why = connect_servers(compresses);
    if (why)
        wire_die("%s", why);
    return server_count;
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

struct call client_ask(int device, struct wire_request request) {
    struct server *server = &servers[device];
    pthread_mutex_lock(server->lock);
    struct call call = {server, compression_is_on, now_ns(), server->wire.data_bytes};
    request.compresses = compression_is_on;
    if (request.order == WIRE_START)
        request.size = server->card;
    wire_send(&server->wire, &request, sizeof request);
    return call;
}

uint64_t client_answer(const struct call *call) {
    uint64_t answer;
    wire_receive(&call->server->wire, &answer, sizeof answer);
    return answer;
}

static void add_traffic(struct traffic *total, struct traffic more) {
    total->calls += more.calls;
    total->bytes += more.bytes;
    total->wire_bytes += more.wire_bytes;
    total->wait_ns += more.wait_ns;
}

void client_end(const struct call *call, enum traffic_kind kind, size_t bytes) {
    struct traffic own = {1, (int64_t)bytes, call->server->wire.data_bytes - call->data_bytes,
                          now_ns() - call->started_ns};
    pthread_mutex_unlock(call->server->lock);
    pthread_mutex_lock(&traffic_lock);
    add_traffic(&traffic[kind], own);
    pthread_mutex_unlock(&traffic_lock);
}

static void drain(struct traffic totals[TRAFFIC_KINDS]) {
    pthread_mutex_lock(&traffic_lock);
    for (size_t kind = 0; kind < TRAFFIC_KINDS; kind++)
        add_traffic(&totals[kind], traffic[kind]);
    memset(traffic, 0, sizeof traffic);
    pthread_mutex_unlock(&traffic_lock);
}

static bool describe(size_t server, const char **host, const char **device) {
    if (server >= (size_t)server_count)
        return false;
    *host = servers[server].greeting.host;
    *device = servers[server].device;
    return true;
}

const struct forwarder mlpbench_forwarder = {connect_servers, drain, describe};
