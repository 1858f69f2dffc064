/* What the offload forwarder offers the worker, beside what it offers libgomp. Both come from one
 * build. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum traffic_kind {
    TRAFFIC_START, /* of a device, and its end */
    TRAFFIC_IMAGE,
    TRAFFIC_ALLOCATE,
    TRAFFIC_FREE,
    TRAFFIC_TO_DEVICE,
    TRAFFIC_FROM_DEVICE,
    TRAFFIC_ON_DEVICE,
    TRAFFIC_LAUNCH,
    TRAFFIC_KINDS
};

/* `bytes` is what the calls were about, and `wire_bytes` what MPI carried of that. */
struct traffic {
    int64_t calls, bytes, wire_bytes, wait_ns;
};

#define TRAFFIC_SYMBOL "mlpbench_forwarder"

struct forwarder {
    /* Meets the servers. NULL, or why they cannot be used. */
    const char *(*connect)(bool compresses);
    /* Adds the calls since the last time to `totals`. */
    void (*drain)(struct traffic totals[TRAFFIC_KINDS]);
    /* False past the last server. A device's name is "" until it has been used. */
    bool (*describe)(size_t server, const char **host, const char **device);
};
