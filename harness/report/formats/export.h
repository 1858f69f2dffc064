/* A result in the formats of other tools. A new one is a file that defines export_NAME(), and a row
 * here. */
#pragma once

#include "results/result.h"

/* The second column: whether it has no way to say that a cell has no time to be trusted. */
#define EACH_EXPORT(X)                                                                             \
    X(csv, false)                                                                                  \
    X(markdown, false)                                                                             \
    X(gbench, true)                                                                                \
    X(bmf, true)

#define EXPORT_DECLARATION(name, only_ok)                                                          \
    void export_##name(const struct result *result, FILE *file);
EACH_EXPORT(EXPORT_DECLARATION)

extern const struct export_format {
    const char *name;
    void (*write)(const struct result *result, FILE *file);
    bool has_only_ok_cells;
} export_formats[];
extern const size_t export_format_count;

/* For each cell its name, or NULL unless it is `ok` and has a time. A name is the cell's label, and
 * where two labels are the same, part of a checksum of its params too. Release with free(). */
const char **export_name_cells(const struct result *result);
