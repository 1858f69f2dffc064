/* A result file: a JSON object, described in docs/results.md. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { RESULT_FORMAT = 1 };

/* An incomplete result with no cells, started now on this machine by this build. */
json_t *result_create(void);

/* Reads and checks the file, and replays its journal if it has one. Release with json_decref(). */
json_t *result_read(const char *path, struct error *error);

/* Puts a whole new file in the place of `path`, or leaves the old one untouched. */
bool result_write(json_t *result, const char *path, struct error *error);

/* The path of something that goes with a result: `path` with `suffix` in place of ".json", or else
 * with `fallback` added. Release with free(). */
char *result_path_beside(const char *path, const char *suffix, const char *fallback);

/* Borrowed. */
json_t *result_cells(const json_t *result);
json_t *result_datasets(const json_t *result);

bool result_is_complete(const json_t *result);
const char *result_commit(const json_t *result);

/* The machine that `cell` ran on, borrowed; and its GPU and CPU models, to be released with free().
 * `cell` may be NULL. */
json_t *result_machine(const json_t *result, const json_t *cell);
char *result_machine_name(const json_t *result, const json_t *cell);

/* That name, for the machine that this runs on. Release with free(). */
char *result_this_machine_name(void);

/* A new object, cell_key() -> the cell; or NULL if two cells have one key. */
json_t *result_index(const json_t *result, struct error *error);
