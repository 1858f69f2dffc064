/* Each cell's times over the nights of a history, split at its change points. */
#pragma once

#include "analysis/segments.h"
#include "regression/nights.h"

/* One cell on one machine. It borrows from the nights. */
struct trend {
    const struct night_cell *last; /* on the last night that had it */
    size_t count, segment_count;
    const struct night **nights; /* those on which it has a time */
    double *times;
    struct segment *segments;
};

struct trends {
    struct trend *items;
    size_t count;
};

/* Release with trends_free(). */
struct trends trends_find(const struct nights *nights, double least_step);
void trends_free(struct trends *trends);

/* A new array, with an object for each trend. */
json_t *trends_describe(const struct trends *trends);
