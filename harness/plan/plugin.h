/* What the parent knows of a plugin, which it learns from a worker and never by loading it. */
#pragma once

#include "base/checksum.h"
#include "cell/cell.h"

#include <sys/stat.h>

enum option_tunes { TUNES_NOTHING, TUNES_TILING, TUNES_ORDERING };

struct plugin_option {
    const char *name, *default_value, *help;
    const char **choices; /* NULL for any text */
    size_t choice_count;
    enum option_tunes tunes;
    bool is_size; /* its value is its default, or a number of bytes with a unit */
};

/* The libraries and Python modules that its workers have had, in the order first seen. */
struct plugin_loaded {
    const char **paths;
    size_t count;
    GHashTable *seen;
    int64_t since_us; /* of the wall clock */
};

/* Its texts are interned. */
struct plugin {
    const char *path;
    const char *name; /* as it declares it; from the file's name if it could not be loaded */
    const char *summary, *build;
    struct plugin_option *options;
    size_t option_count;
    uint32_t precisions, default_precision, rung;
    bool is_peer, is_tunable, has_ranks, has_together, has_answer, links_openmp;
    bool described; /* false if it could not be loaded, so that all the above is a guess */

    enum cell_status status; /* that its cells get: CELL_PENDING, which is 0, if it can run */
    const char *reason;

    struct checksum checksum;
    struct stat file;
    struct plugin_loaded *loaded; /* NULL unless plugin_open() made it */
    struct plugin *next;          /* in the catalog */
};

/* NULL if the file is no plugin. One that cannot run here, or crashes, comes back with a status.
 * Release with plugin_free(). */
struct plugin *plugin_open(const char *path, double timeout_s, struct error *error);
void plugin_free(struct plugin *plugin);

/* NULL if it has none of that name. */
struct plugin_option *plugin_option(const struct plugin *plugin, const char *name);

bool plugin_offers(const struct plugin_option *option, const char *value);

/* What the plugin is given for that value: a size becomes its bytes. NULL if it is no size. */
const char *plugin_job_value(const struct plugin_option *option, const char *value,
                             struct error *error);

/* New arrays of names. The default precision is the first, and any text has the choices NULL. */
json_t *plugin_precisions(const struct plugin *plugin);
json_t *plugin_choices(const struct plugin_option *option);

/* Adds the files that a worker has listed. */
struct exchange;
void plugin_note_loaded(struct plugin *plugin, const struct exchange *exchange);

/* Fails if the file is no longer the one that was opened. */
bool plugin_is_unchanged(struct plugin *plugin, struct error *error);
