/* What the parent knows of a plugin, which it learns from a worker and never by loading it. */
#pragma once

#include "base/checksum.h"
#include "base/json.h"

#include <stdint.h>
#include <sys/stat.h>

/* What an option tunes. */
#define PLUGIN_TILING "tiling"
#define PLUGIN_ORDERING "ordering"

struct plugin {
    char *path;
    char *name; /* as it declares it; from the file's name if it could not be loaded */
    char *summary, *build;
    uint32_t precisions, default_precision;
    json_t *options; /* [{name, values (an array, or null for any text), default, help, tunes}] */
    bool is_tunable, has_ranks, links_openmp;
    bool described; /* false if it could not be loaded, so that all the above is a guess */

    const char *status; /* NULL if it can run; otherwise the status that its cells get */
    char *reason;

    struct checksum checksum;
    struct stat file;
    struct plugin *next; /* in the catalog */
};

/* NULL if the file is no plugin. One that cannot run here, or crashes, comes back with a status.
 * Release with plugin_free(). */
struct plugin *plugin_open(const char *path, double timeout_s, struct error *error);
void plugin_free(struct plugin *plugin);

/* Borrowed, or NULL. */
json_t *plugin_option(const struct plugin *plugin, const char *name);

/* A new array of names, the default first. */
json_t *plugin_precisions(const struct plugin *plugin);

/* Fails if the file is no longer the one that was opened. */
bool plugin_is_unchanged(struct plugin *plugin, struct error *error);
