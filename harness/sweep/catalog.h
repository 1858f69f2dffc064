/* Finds plugins by name or path, and opens each one once. */
#pragma once

#include "sweep/plugin.h"

/* Starts zeroed. Release with catalog_free(). */
struct catalog {
    struct plugin *plugins;
    json_t *positions; /* the path asked for -> its plugin's place in the list */
    double timeout_s;  /* for loading and probing one plugin; 0 for the default */
};

/* `name` is a variant's, v1 to v6, or a path that is relative to `folder`. The plugin is the
 * catalog's. Names are sought in MLPBENCH_PLUGIN_PATH, then among the built-in plugins. */
struct plugin *catalog_find(struct catalog *catalog, const char *name, const char *folder,
                            struct error *error);

/* A new, sorted array of all the names that catalog_find() would know. */
json_t *catalog_names(void);

void catalog_free(struct catalog *catalog);
