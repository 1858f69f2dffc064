/* What `compare` or `nightly` found. It is the JSON that they print, which docs/regressions.md
 * describes, and every other format is made from it. */
#pragma once

#include "base/json.h"

#define VERDICT_SLOWER "slower"
#define VERDICT_FASTER "faster"
#define VERDICT_SAME "same"
#define VERDICT_INCONCLUSIVE "inconclusive"
#define VERDICT_LESS_ACCURATE "less accurate"
#define VERDICT_MISSING "missing"
#define VERDICT_NEW "new"
#define VERDICT_NOT_COMPARED "not compared"
#define VERDICT_MACHINE "machine changed"
#define VERDICT_FLAKY "not repeated"

#define MEASURE_TRAIN "train_s"
#define MEASURE_ACCURACY "test_accuracy"
#define MEASURE_STATUS "status"

/* Release with json_decref(). */
json_t *findings_create(double threshold);

/* Adds a row for one measure of a cell of `result`, and returns it, borrowed. */
json_t *findings_add(json_t *findings, const json_t *result, const json_t *cell,
                     const char *measure, const char *verdict, bool fails);

/* Each sets fields of a row. What is not finite becomes null. */
void findings_set_values(json_t *row, double base, double value);
void findings_set_ratio(json_t *row, double ratio, double low, double high);
void findings_set_reason(json_t *row, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a note, unless it has that one. */
void findings_note(json_t *findings, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Counts the verdicts, and returns whether it passed. With `strict`, an inconclusive row fails. */
bool findings_close(json_t *findings, bool strict);

json_t *findings_rows(const json_t *findings);
bool findings_row_is(const json_t *row, const char *verdict);
bool findings_row_fails(const json_t *row);
