/* RFC 4180, with a row for each cell, or for each of its models. */
#include "report/formats/export.h"

#include <math.h>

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

static bool is_of_requests(enum measure measure) {
    return measure >= MEASURE_LATENCY_S && measure <= MEASURE_IMAGES_PER_S;
}

/* A new object of the columns that follow the params. A cell with no time to be trusted has empty
 * figures, whatever samples it left. */
static json_t *describe(const struct cell *cell) {
    const struct cell *timed =
        cell_is_timed(cell) ? cell : &(struct cell){.test_accuracy = NAN, .test_loss = NAN};
    struct summary train_s = cell_summary(timed, MEASURE_TRAIN_S);
    json_t *fields = json_pack(
        "{ss? sO? sI so so so so}", "status", cell->status_name, "reason",
        json_object_get(cell->record, "reason"), "samples", (json_int_t)cell->sample_count,
        "test_accuracy", json_from_number(timed->test_accuracy), "test_loss",
        json_from_number(timed->test_loss), "train_s_low", json_from_number(train_s.low),
        "train_s_high", json_from_number(train_s.high));
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (measures[measure].better && !is_of_requests(measure) &&
            !json_object_get(fields, measures[measure].name))
            json_object_set_new(fields, measures[measure].name,
                                json_from_number(cell_median(timed, measure)));
    json_object_update_new(
        fields, json_pack("{sO? sO? ss ss}", "cpu", json_object_get(cell->machine, "cpu"), "gpu",
                          json_object_get(cell->machine, "gpu"), "commit", cell->result->commit,
                          "started", cell->result->started));
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (is_of_requests(measure))
            json_object_set_new(fields, measures[measure].name,
                                json_from_number(cell_median(timed, measure)));
    json_object_update_new(
        fields,
        json_pack("{so ss? so}", "floor_s",
                  json_from_number(cell->floor.resource ? cell->floor.seconds : NAN),
                  "floor_resource", cell->floor.resource, "floor_multiple",
                  json_from_number(cell->floor.resource
                                       ? cell_median(timed, cell_time(cell)) / cell->floor.seconds
                                       : NAN)));
    return fields;
}

static void write_field(const json_t *value, bool is_first, FILE *file) {
    g_autofree char *text = json_to_text(value);
    fputs(is_first ? "" : ",", file);
    if (json_is_number(value))
        fputs(text, file);
    else if (value && !json_is_null(value))
        write_text(text, file);
}

static double metric_of(const struct sample *sample, const void *name) {
    return json_get_number(sample->metrics, name);
}

/* `params` has the names of the first columns, and `metrics` of the last. With no record, the line
 * is that of the headings. */
static void write_line(const struct cell *cell, json_t *model, json_t *params, json_t *metrics,
                       FILE *file) {
    json_auto_t *rest = describe(cell);
    json_auto_t *own = json_copy(json_object_get(cell->record, "params"));
    json_object_update_existing(rest, model);
    json_object_update_existing(own, model);
    size_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach (params, name, value) {
        json_auto_t *heading =
            json_sprintf("%s%s", json_object_get(rest, name) ? "option." : "", name);
        const json_t *holder =
            json_object_get(own, name) ? own : json_object_get(cell->record, "options");
        write_field(cell->record ? json_object_get(holder, name) : heading, count++ == 0, file);
    }
    json_object_foreach (rest, name, value) {
        json_auto_t *heading = json_string(name);
        write_field(cell->record ? value : heading, count++ == 0, file);
    }
    json_object_foreach (metrics, name, value) {
        bool is_taken = json_object_get(rest, name) || json_object_get(params, name);
        json_auto_t *field =
            cell->record ? json_from_number(
                               cell_is_timed(cell) ? cell_median_of(cell, metric_of, name) : NAN)
                         : json_sprintf("%s%s", is_taken ? CELL_METRIC_PREFIX : "", name);
        write_field(field, false, file);
    }
    fputs("\r\n", file);
}

void export_csv(const struct result *result, FILE *file) {
    json_auto_t *params = json_object();
    json_auto_t *metrics = json_object();
    FOR_EACH (cell, result->cells, result->count) {
        json_object_update_missing(params, json_object_get(cell->record, "params"));
        FOR_EACH (sample, cell->samples, cell->sample_count)
            json_object_update_missing(metrics, (json_t *)sample->metrics);
    }
    json_object_del(metrics, measures[MEASURE_PEAK_DEVICE_BYTES].name); /* it has a column */
    write_line(&(struct cell){.result = result}, NULL, params, metrics, file);
    FOR_EACH (cell, result->cells, result->count) {
        const json_t *models =
            cell->status == CELL_PENDING ? NULL : json_object_get(cell->record, "models");
        for (size_t i = 0; i < MAX(1, json_array_size(models)); i++)
            write_line(cell, json_array_get(models, i), params, metrics, file);
    }
}
