/* RESULT.journal: one line of JSON for each change to a cell.
 *
 *   {"id": the result's, "entry": 1, 2, ..., "cell": its index, "set": {members}, "sample": {...}}
 *
 * The result's `journal_entries` counts the entries that it already holds, so replaying doubles
 * nothing, and its `id` tells its own entries from those of a result that it replaced. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Release with free(). */
char *journal_path(const char *result_path);

/* The next entry for `result`. Takes over `members` and `sample`; `sample` may be NULL. */
json_t *journal_entry(const json_t *result, size_t cell, json_t *members, json_t *sample);

/* Changes the result as the entry says. False if it is not a well-formed next entry. */
bool journal_apply(json_t *result, const json_t *entry);

/* Applies the entries that the result lacks. A missing journal or a torn last line is no error. */
bool journal_replay(json_t *result, const char *result_path, struct error *error);
