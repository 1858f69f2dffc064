/* The forwarder's servers, and the count of what it has asked of them. */
#pragma once

#include "offload/wire.h"
#include "worker/traffic.h"

#include <pthread.h>

struct server {
    struct wire wire;
    struct wire_greeting greeting;
    char device[WIRE_TEXT_BYTES];
    uint64_t card; /* servers that share a machine take its cards in turn */
    pthread_mutex_t *lock;
};

/* Connects if need be, and dies if the servers cannot be used. */
int client_count_servers(void);

/* One request, from its sending to its answer. No other thread can use the server meanwhile. */
struct call {
    struct server *server;
    bool compresses;
    int64_t started_ns, data_bytes;
};

struct call client_ask(int device, struct wire_request request);
uint64_t client_answer(const struct call *call);
void client_end(const struct call *call, enum traffic_kind kind, size_t bytes);
