/* The least time that a workload could take on a device, whatever the program.
 * docs/design/floors.md has the model. */
#pragma once

#include "limits/limits.h"

#include <stdint.h>

/* What a cell has to do. A row is an image that goes through the network. */
struct work {
    bool is_request, from_host;
    uint32_t precision;
    double inputs, nonzero_inputs, hidden, classes; /* the second is a mean over the images */
    double rows, batch;                             /* of one epoch, or of the request */
    double epochs, models;
    double cores; /* that it may use on a CPU */
};

struct floor {
    double seconds;
    const char *resource;
    double operations, bytes;                                       /* that it needs */
    double operations_per_s, cache_bytes_per_s, memory_bytes_per_s; /* that it may use */
};

struct floor floor_of(const struct work *work, const struct limits *limits,
                      enum device_kind device);
