/* RFC 4180, with a row for each cell. */
#include "base/memory.h"
#include "base/text.h"
#include "export/export.h"
#include "results/cell.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const own_columns[] = {
    "status", "reason", "samples", "test_accuracy", "test_loss", "train_s_low", "train_s_high"};
static const char *const medians[] = {"load_s",           "setup_s", "train_s",
                                      "evaluate_s",       "total_s", "peak_host_bytes",
                                      "peak_device_bytes"};
static const char *const origin_columns[] = {"cpu", "gpu", "commit", "started"};

/* A spreadsheet runs a field that starts like a formula, unless an apostrophe comes first. */
static void write_text(const char *text, FILE *file) {
    const char *start = text + strspn(text, " \t\r\n");
    fputs(*start && strchr("=+-@", *start) ? "\"'" : "\"", file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

/* Takes over `fields`. */
static void write_line(json_t *fields, FILE *file) {
    size_t i;
    json_t *field;
    json_array_foreach (fields, i, field) {
        char *text =
            json_is_string(field) ? text_copy(json_string_value(field)) : json_to_text(field);
        fputs(i ? "," : "", file);
        if (json_is_number(field))
            fputs(text, file);
        else if (!json_is_null(field))
            write_text(text, file);
        free(text);
    }
    fputs("\r\n", file);
    json_decref(fields);
}

static bool append_names(json_t *to, const char *const *names, size_t count, const char *sought) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(to, json_string(names[i]));
        found |= strcmp(names[i], sought) == 0;
    }
    return found;
}

/* Appends the columns that are not params to `to`, which may be NULL. True if one is `sought`. */
static bool append_fixed_columns(json_t *to, const char *sought) {
    bool found = append_names(to, own_columns, COUNT_OF(own_columns), sought);
    found |= append_names(to, medians, COUNT_OF(medians), sought);
    return append_names(to, origin_columns, COUNT_OF(origin_columns), sought) || found;
}

static void append_member(json_t *fields, const json_t *object, const char *name) {
    json_t *value = json_object_get(object, name);
    json_array_append(fields, value ? value : json_null());
}

/* A cell with no time to be trusted has empty figures, whatever samples it left. */
static json_t *fields_of(const json_t *result, const json_t *cell, json_t *params) {
    const json_t *timed = cell_is_timed(cell) ? cell : NULL;
    struct summary train_s = cell_summary(timed, "train_s");
    json_t *fields = json_array(), *unused;
    const char *name;
    json_object_foreach (params, name, unused)
        append_member(fields,
                      json_object_get(cell_params(cell), name) ? cell_params(cell)
                                                               : json_object_get(cell, "options"),
                      name);
    append_member(fields, cell, "status");
    append_member(fields, cell, "reason");
    json_array_append_new(fields, json_integer((json_int_t)json_array_size(cell_samples(cell))));
    append_member(fields, timed, "test_accuracy");
    append_member(fields, timed, "test_loss");
    json_array_append_new(fields, json_from_number(train_s.low));
    json_array_append_new(fields, json_from_number(train_s.high));
    for (size_t i = 0; i < COUNT_OF(medians); i++)
        json_array_append_new(fields, json_from_number(cell_summary(timed, medians[i]).median));
    append_member(fields, result_machine(result, cell), "cpu");
    append_member(fields, result_machine(result, cell), "gpu");
    append_member(fields, json_object_get(result, "build"), "commit");
    append_member(fields, result, "started");
    return fields;
}

void export_csv(const json_t *result, FILE *file) {
    json_t *params = json_object(), *headings = json_array(), *cell, *unused;
    const char *name;
    size_t i;
    json_array_foreach (result_cells(result), i, cell)
        json_object_update_missing(params, cell_params(cell));
    json_object_foreach (params, name, unused)
        json_array_append_new(
            headings,
            json_sprintf("%s%s", append_fixed_columns(NULL, name) ? "option." : "", name));
    append_fixed_columns(headings, "");
    write_line(headings, file);
    json_array_foreach (result_cells(result), i, cell)
        write_line(fields_of(result, cell, params), file);
    json_decref(params);
}
