/* Two results, cell by cell, as they stand. Nothing is run again. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { COMPARISON_MEASURES = 4 };

/* The first is always compared. */
extern const char *const comparison_measures[COMPARISON_MEASURES];

struct comparison {
    const json_t *base, *result;
    const char *base_name, *name; /* for errors */
    double threshold;
    bool gated[COMPARISON_MEASURES], any_machine;
};

/* New findings that are not yet closed, or NULL if the two cannot be compared. */
json_t *comparison_make(const struct comparison *comparison, struct error *error);
