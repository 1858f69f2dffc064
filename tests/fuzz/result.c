/* A result and its journal, and all that is made from a result that was accepted. */
#include "results/result.h"
#include "base/random.h"
#include "cluster/merge.h"
#include "fuzzing.h"
#include "prediction/answer.h"
#include "prediction/forecast.h"
#include "regression/comparison.h"
#include "report/formats/export.h"
#include "report/formats/findings_writer.h"
#include "report/formats/latex.h"
#include "report/notes.h"
#include "report/tables/predictions.h"
#include "report/trend_page.h"

static void draw_report(const struct result *result, FILE *sink) {
    AUTO(report_free) struct report report = report_create(result);
    FOR_EACH (row, exhibits, exhibit_count) {
        if (row->exhibit->write_data) {
            row->exhibit->write_data(&report, sink);
            continue;
        }
        AUTO(table_free) struct table table = exhibits_table(row->exhibit, &report);
        if (row->exhibit->flags & EXHIBIT_OMISSIONS)
            notes_add_omissions(&table, &report, true);
        table_print(&table, sink);
        latex_write_table(&table, sink);
    }
}

static void compare(const struct result *result, FILE *sink) {
    struct error error;
    AUTO(findings_free) struct findings findings = {.threshold = 0.05};
    if (comparison_make(&(struct comparison){result, result, "a", "b", .any_machine = false},
                        &findings, &error)) {
        findings_close(&findings, false);
        findings_write_markdown(&findings, "", false, sink);
        findings_write_junit(&findings, "", false, sink);
        findings_write_json(&findings, "", false, sink);
    }
}

static void predict(const struct result *result) {
    AUTO(family_free_all) struct families families = family_gather(result, false);
    AUTO(spec_free) struct spec spec = {0};
    AUTO(query_free) struct query query = {0};
    struct error error;
    if (spec_add_argument(&spec, "batch=48", &error) &&
        query_build(&query, &spec.overrides, &families, &error)) {
        json_auto_t *answer = answer_query(&query);
        struct table table = predictions_cell_table(answer);
        table_free(&table);
    }
    free(forecast_samples(result, NULL));
}

static void draw_history(FILE *sink) {
    struct error error;
    struct nights nights;
    nights_read(&nights, ".", &error);
    struct trends trends = trends_find(&nights, ".", 0);
    trend_page_write(&trends, &nights, sink);
    json_auto_t *described = json_object();
    trends_describe(&trends, described);
    trends_free(&trends);
    nights_free(&nights);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Walks down from `parent` at random, and replaces or removes the value where it stops. */
static void replace_a_value(json_t *parent, struct random *random) {
    static const char odd[] = "[null, true, 0, -1, 1, 3, 0.5, 1e308, -1e308, 5e-324, 4294967296, "
                              "9223372036854775807, \"\", \"ok\", \"%n\", [], [[]], {}]";
    json_t *values = json_loads(odd, 0, NULL);
    while (json_array_size(parent) + json_object_size(parent) > 0) {
        size_t at = random_next(random) % (json_array_size(parent) + json_object_size(parent));
        void *member = json_object_iter(parent);
        for (size_t i = 0; member && i < at; i++)
            member = json_object_iter_next(parent, member);
        json_t *child = member ? json_object_iter_value(member) : json_array_get(parent, at);
        if (json_array_size(child) + json_object_size(child) > 0 && random_next(random) % 8) {
            parent = child;
            continue;
        }
        json_t *value = json_array_get(values, random_next(random) % (json_array_size(values) + 1));
        if (member)
            value ? json_object_iter_set(parent, member, value)
                  : json_object_del(parent, json_object_iter_key(member));
        else
            value ? json_array_set(parent, at, value) : json_array_remove(parent, at);
        break;
    }
    json_decref(values);
}

/* Changing bytes seldom leaves valid JSON, so every other mutation changes a value instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    json_t *document = seed % 2 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    replace_a_value(document, &(struct random){seed});
    size_t length = document ? json_dumpb(document, NULL, 0, JSON_COMPACT) : SIZE_MAX;
    size = length <= most ? json_dumpb(document, (char *)data, most, JSON_COMPACT)
                          : LLVMFuzzerMutate(data, size, most);
    json_decref(document);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_files(data, size, (const char *[]){"r.json", "r.json.journal"}, 2);
    struct error error;
    AUTO(result_free) struct result *result = result_read("r.json", &error);
    if (!result)
        return 0;
    FILE *sink = memory_checked(fopen("/dev/null", "w"));
    draw_report(result, sink);
    compare(result, sink);
    predict(result);
    draw_history(sink);
    struct result *merged =
        merge_files((const char *[]){"r.json", "r.json"}, 2, "merged.json", &error);
    result_free(&merged);
    for (size_t i = 0; i < export_format_count; i++)
        export_formats[i].write(result, sink);
    fclose(sink);
    return 0;
}
