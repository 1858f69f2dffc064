/* How a cell is measured. */
#pragma once

#include "analysis/stopping.h"
#include "base/json.h"

struct controls {
    struct stopping_rule stopping;
    double timeout_s, most_memory_bytes;
    bool full_check, profile;
    const char *launcher; /* borrowed from the lists; NULL for the usual one */
};

/* From a grid's lists, with defaults for the keys that they lack. */
struct controls controls_from_lists(const json_t *lists);

/* For a cell that two sections name: whichever asks for more, key by key. */
void controls_merge(struct controls *controls, const struct controls *other);

/* A new reference: the cell's `controls`. */
json_t *controls_describe(const struct controls *controls);
