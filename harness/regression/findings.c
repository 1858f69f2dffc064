#include "regression/findings.h"

#include "results/cell.h"
#include "results/result.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 4096 };

/* Declares `text`, as the variadic function's `format` and arguments give it. */
#define FORMAT_TEXT()                                                                              \
    char text[MOST_TEXT_BYTES];                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof text, format, arguments);                                               \
    va_end(arguments)

json_t *findings_create(double threshold) {
    return json_pack("{sb sf s{} s[] s[]}", "passed", false, "threshold", threshold, "counts",
                     "notes", "cells");
}

json_t *findings_rows(const json_t *findings) {
    return json_object_get(findings, "cells");
}

json_t *findings_add(json_t *findings, const json_t *result, const json_t *cell,
                     const char *measure, const char *verdict, bool fails) {
    char *label = cell_label(cell, result_datasets(result));
    json_t *row =
        json_pack("{ss sO ss so sb sn sn sn sn sn sn}", "label", label, "params", cell_params(cell),
                  "measure", measure, "verdict", json_from_text(verdict), "fails", fails, "reason",
                  "base", "new", "ratio", "low", "high");
    json_array_append_new(findings_rows(findings), row);
    free(label);
    return row;
}

void findings_set_values(json_t *row, double base, double value) {
    json_object_set_new(row, "base", json_from_number(base));
    json_object_set_new(row, "new", json_from_number(value));
}

void findings_set_ratio(json_t *row, double ratio, double low, double high) {
    json_object_set_new(row, "ratio", json_from_number(ratio));
    json_object_set_new(row, "low", json_from_number(low));
    json_object_set_new(row, "high", json_from_number(high));
}

void findings_set_reason(json_t *row, const char *format, ...) {
    FORMAT_TEXT();
    json_object_set_new(row, "reason", *text ? json_from_text(text) : json_null());
}

void findings_note(json_t *findings, const char *format, ...) {
    FORMAT_TEXT();
    json_t *note = json_from_text(text), *notes = json_object_get(findings, "notes");
    if (!json_contains(notes, note))
        json_array_append(notes, note);
    json_decref(note);
}

bool findings_row_is(const json_t *row, const char *verdict) {
    return strcmp(json_get_text(row, "verdict", ""), verdict) == 0;
}

bool findings_row_fails(const json_t *row) {
    return json_is_true(json_object_get(row, "fails"));
}

bool findings_close(json_t *findings, bool strict) {
    json_t *counts = json_object_get(findings, "counts"), *row;
    bool passed = true;
    size_t i;
    json_array_foreach (findings_rows(findings), i, row) {
        const char *verdict = json_get_text(row, "verdict", "");
        json_int_t count = json_integer_value(json_object_get(counts, verdict));
        json_object_set_new(counts, verdict, json_integer(count + 1));
        if (strict &&
            (findings_row_is(row, VERDICT_INCONCLUSIVE) || findings_row_is(row, VERDICT_FLAKY)))
            json_object_set_new(row, "fails", json_true());
        passed &= !findings_row_fails(row);
    }
    json_object_set_new(findings, "passed", json_boolean(passed));
    return passed;
}
