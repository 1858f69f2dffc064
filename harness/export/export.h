/* A result in the formats of other tools. A new one is a file here, and a row in export.c. */
#pragma once

#include "base/json.h"

#include <stdio.h>

struct export_format {
    const char *name;
    void (*write)(const json_t *result, FILE *file);
    bool has_only_ok_cells; /* it has no way to say that a cell has no time to be trusted */
};

extern const struct export_format export_formats[];
extern const size_t export_format_count;

void export_csv(const json_t *result, FILE *file);
void export_markdown(const json_t *result, FILE *file);
void export_gbench(const json_t *result, FILE *file);
void export_bmf(const json_t *result, FILE *file);

/* A new object: a name -> an `ok` cell that has a time. A name is the cell's label, and where two
 * labels are the same, part of a checksum of its params too. */
json_t *export_name_cells(const json_t *result);
