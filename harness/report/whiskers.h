/* What a figure draws for a number: the median of a cell's samples, and how far it may be off. */
#pragma once

#include "cell/cell.h"

struct whiskers {
    double value, low, high; /* all equal if nothing is known, and NAN with no value */
    size_t count;
    const char *kind; /* "95%", "range" where the samples are too few for that, or "none" */
};

/* `name` is a measure's or a metric's. */
struct whiskers whiskers_of(const struct cell *cell, const char *name);

/* The cell's median over the base's. NAN unless both are positive. */
struct whiskers whiskers_of_ratio(const struct cell *cell, const struct cell *base,
                                  const char *name);

/* Three fields of a data file, each after a tab. What is not a number becomes 0. */
void whiskers_write(struct whiskers whiskers, FILE *file);
