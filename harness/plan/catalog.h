/* Finds plugins by name or path, and opens each one once. */
#pragma once

#include "plan/plugin.h"

/* Starts zeroed. Release with catalog_free(). */
struct catalog {
    struct plugin *plugins;
    GHashTable *by_path, *by_inode;
    GHashTable *typed_paths; /* of each plugin, which may be a stand-in for that file */
    double timeout_s;        /* for loading and probing one plugin; 0 for the default */
    /* Makes a file that is no plugin one whose cells fail, instead of an error. */
    bool forgives;
    size_t forgiven_count;
};

/* `name` is a variant's, v1 to v6, or a path that is relative to `folder`. The plugin is the
 * catalog's. Names are sought in MLPBENCH_PLUGIN_PATH, then among the built-in plugins. */
struct plugin *catalog_find(struct catalog *catalog, const char *name, const char *folder,
                            struct error *error);

/* Once all are found: renames those that declare one name to NAME@PART. */
void catalog_name_apart(struct catalog *catalog);

/* All the names that catalog_find() would know, sorted and interned. Release with g_list_free(). */
GList *catalog_names(void);

void catalog_free(struct catalog *catalog);
