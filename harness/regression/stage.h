/* Lays an old build out in a folder, as a likeness of the user's tree. Its own files are copies,
 * and all around them are links to what is there now, which stays untouched. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Interned. */
struct staged_file {
    const char *place; /* from the root */
    const char *kept;  /* the path of its copy */
    const char *checksum;
};

/* The first file is the plugin, and is written last. `stage` and `root` must have no links. */
bool stage_lay_out(const char *stage, const char *root, const struct staged_file *files,
                   size_t count, struct error *error);
