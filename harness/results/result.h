/* A result file, which docs/reference/results.md describes. */
#pragma once

#include "base/error.h"
#include "cell/cell.h"

/* A file has the second only if a cell has `models` or is of task = infer, so that an older reader
 * refuses just those. */
enum { RESULT_FORMAT = 1, RESULT_LATER_FORMAT = 2 };

/* Texts are interned. Results can form a list, and one alone is a list too. */
struct result {
    json_t *document; /* what goes back to the disk; it holds the cells' records */
    struct cell *cells;
    size_t count;
    bool is_complete;
    const char *started, *machine_name;
    const char *commit; /* of the user's repository if it names one, and otherwise of mlpbench */
    const json_t *machine, *shards;
    GHashTable *by_key;
    struct result *next;
};

/* A new document: incomplete, with no cells, started now on this machine by this build. */
json_t *result_new_document(void);

/* Takes over a sound document of this version. Release with result_free(). */
struct result *result_parse(json_t *document);

/* Reads and checks the file, replays any journal, and migrates it. Release with result_free(). */
struct result *result_read(const char *path, struct error *error);

/* Reads a file to the end of a list. */
bool result_append(struct result **list, const char *path, struct error *error);

/* Frees a whole list, and sets *list to NULL. */
void result_free(struct result **list);

/* Puts a whole new file in the place of `path`, or leaves the old one untouched. */
bool result_write(json_t *document, const char *path, struct error *error);

/* The path of something that goes with a result: `path` with `suffix` in place of ".json", or else
 * with `fallback` added. Release with free(). */
char *result_path_beside(const char *path, const char *suffix, const char *fallback);

/* The cell with that key, or NULL. `result` may be NULL. */
struct cell *result_find(const struct result *result, const char *key);

/* Fails if two cells have one key. The error starts with `name`. */
bool result_check_unique(const struct result *result, const char *name, struct error *error);

size_t result_count_status(const struct result *result, enum cell_status status);

/* The cells of a list, each once. Of two copies from one machine, one that `counts` stands, and
 * otherwise the newer. Release with free(). */
const struct cell **result_newest_cells(const struct result *list,
                                        bool (*counts)(const struct cell *cell), size_t *count);

/* The entry that describes the plugin of a cell's record: in a baseline, that of its own night. */
json_t *result_plugin_entry(const json_t *document, const json_t *record);
