/* The copies of old plugins in a history: MACHINE/plugins/CHECKSUM/FILE. */
#pragma once

#include "plan/plugin.h"
#include "regression/history.h"

/* Copies it in, unless a sound copy is there. */
bool plugin_archive_add(const struct history *history, const struct plugin *plugin,
                        struct error *error);

/* Whether there is a sound copy. If not, the error names it. */
bool plugin_archive_has(const struct history *history, struct plugin_build build,
                        struct error *error);

/* Opens a copy as if it lay where `current` does, since a plugin may load libraries or modules from
 * beside itself. Release with plugin_free(). */
struct plugin *plugin_archive_open(const struct history *history, struct plugin_build build,
                                   const struct plugin *current, double timeout_s,
                                   struct error *error);

/* Removes each copy whose interned checksum is not in `needed`. */
void plugin_archive_prune(const struct history *history, GHashTable *needed);
