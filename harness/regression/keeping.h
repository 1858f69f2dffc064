/* The copies of old plugins in a history: MACHINE/plugins/CHECKSUM/FILE. */
#pragma once

#include "plan/plugin.h"
#include "regression/archive.h"

/* Copies it in, unless a sound copy is there. */
bool keeping_add(const struct archive *archive, const struct plugin *plugin, struct error *error);

/* Whether there is a sound copy. If not, the error names it. */
bool keeping_has(const struct archive *archive, struct plugin_build build, struct error *error);

/* Opens a copy as if it lay where `current` does, since a plugin may load libraries or modules from
 * beside itself. Release with plugin_free(). */
struct plugin *keeping_open(const struct archive *archive, struct plugin_build build,
                            const struct plugin *current, double timeout_s, struct error *error);

/* Removes each copy whose interned checksum is not in `needed`. */
void keeping_prune(const struct archive *archive, GHashTable *needed);
