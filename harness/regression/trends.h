/* Each cell's times over the nights of a history, split at its change points. */
#pragma once

#include "analysis/segments.h"
#include "base/json.h"

/* One cell on one machine. The strings and nights are borrowed. */
struct trend {
    const char *machine, *key, *label;
    const char *status; /* on the last night that had the cell */
    size_t count, segment_count;
    const json_t **nights; /* those on which it has a time */
    double *times;
    struct segment *segments;
};

struct trends {
    struct trend *items;
    size_t count;
};

/* From the `read` of struct nights. Release with trends_free(). */
struct trends trends_find(const json_t *nights, double least_step);
void trends_free(struct trends *trends);

/* A new object for the change before segment `index`, which is at least 1. */
json_t *trends_describe_change(const struct trend *trend, size_t index);

/* A new array, with an object for each trend. */
json_t *trends_describe(const struct trends *trends);
