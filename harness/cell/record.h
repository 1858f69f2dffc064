/* Between a cell's record, which is JSON, and struct cell. */
#pragma once

#include "cell/cell.h"

/* Fills all that a cell came to from cell->record, in place of what it had. */
void record_read_outcome(struct cell *cell);

/* Sets the record's `members`, appends `sample`, and brings its medians up to date. Either may be
 * NULL. A cell that has the record must then read its outcome again. */
void record_update(json_t *record, json_t *members, json_t *sample);

/* New members: that status, with the reason, which may be NULL. */
json_t *record_status(enum cell_status status, const char *reason);

/* Frees what the cell owns, the record included. */
void record_release(struct cell *cell);

/* How long the timed part of a profiled run took. */
double record_timed_s(const json_t *profile);
