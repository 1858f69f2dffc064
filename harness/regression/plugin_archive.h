/* The copies of old builds in a history, each in MACHINE/plugins/IDENTITY/.
 *
 * A plugin that has no other files of its own is plugin.so or plugin.py there, and its checksum is
 * its identity. Any other is a tree in files/, which files.json lists with the plugin first,
 * and the identity is a checksum of that list. */
#pragma once

#include "plan/plugin.h"
#include "regression/history.h"

/* Copies it in, unless a sound copy is there. Call it after the sweep, which shows what the plugin
 * loads. Adds `identity`, `own_files` and `installed` to the plugin's entry in the result. */
bool plugin_archive_add(const struct history *history, const struct plugin *plugin, json_t *entry,
                        struct error *error);

/* Whether there is a sound copy. If not, the error names it. */
bool plugin_archive_has(const struct history *history, struct plugin_build build,
                        struct error *error);

/* Opens a copy as if it lay where `current` does. Release with plugin_free(). */
struct plugin *plugin_archive_open(const struct history *history, struct plugin_build build,
                                   const struct plugin *current, double timeout_s,
                                   struct error *error);

/* The place of a file that has changed since that build, and that `opened` loaded from `current`'s
 * tree all the same, as it will by an absolute path; or NULL. */
const char *plugin_archive_find_stray(const struct history *history, struct plugin_build build,
                                      const struct plugin *opened, const struct plugin *current);

/* Removes each copy whose interned identity is not in `needed`. */
void plugin_archive_prune(const struct history *history, GHashTable *needed);
