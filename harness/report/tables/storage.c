/* What each codec saves in memory, and costs in time and accuracy. It comes from the metrics that
 * docs/guides/storage.md lists, which any plugin may report. */
#include "report/notes.h"

#include <math.h>

static const char *const buffers[] = {"storage", "activation_storage"};

static double metric_of(const struct sample *sample, const void *name) {
    return json_get_number(sample->metrics, name);
}

static double metric(const struct report_entry *entry, const char *buffer, const char *what) {
    return cell_median_of(entry->cell, metric_of, intern_join(buffer, "_", what));
}

static const struct report_entry *with_codec(const struct report *report,
                                             const struct report_entry *entry, const char *buffer,
                                             const char *codec) {
    struct cell_params params = *entry->params;
    params.options =
        settings_with(settings_with(params.options, buffer, codec), "storage_limit", NULL);
    return report_find(report, entry, params);
}

static void add_row(struct table *table, const struct report *report,
                    const struct report_entry *entry, const char *buffer, bool starts_group) {
    const struct report_entry *base = with_codec(report, entry, buffer, "fp32");
    const char *asked = settings_get(entry->params->options, buffer);
    const char *used = json_get_text(entry->cell->facts, buffer, asked);
    double measured = metric(entry, buffer, "measured_bytes");
    struct summary ratio = {.median = base ? 1 : NAN, .low = NAN};
    struct cell_params rest = *entry->params;
    struct report_entry named = *entry;
    rest.options = settings_with(rest.options, buffer, NULL);
    named.name = report_name(entry, rest);
    report_add_row(table, &named, starts_group);
    table_add_text(table, asked && strcmp(asked, used) != 0 ? "%s=%s: %s" : "%s=%s", buffer,
                   asked ? asked : "none", used);
    table_add_any_figure(table, metric(entry, buffer, "bytes") / 1e6);
    table_add_any_figure(table, metric(entry, buffer, "scratch_bytes") / 1e6);
    table_add_any_figure(table, measured / 1e6);
    table_add_fixed(table, metric(entry, buffer, "plain_bytes") / measured, 2, "×");
    table_add_any_figure(table, 1e3 * metric(entry, buffer, "encode_s"));
    table_add_any_figure(table, 1e3 * metric(entry, buffer, "upload_s"));
    table_add_digits(table, entry->step_us, 3, "");
    table_add_ratio(table, base && base != entry
                               ? cell_ratio(entry->cell, base->cell, MEASURE_TRAIN_S)
                               : ratio);
    table_add_fixed(table, 100 * entry->accuracy, 2, "%");
    table_add_text(table, "%s", entry->cell->status_name);
}

/* The cell with no codec stands before the first that is compared with it. */
static void fill(struct table *table, const struct report *report) {
    FOR_EACH (buffer, buffers, COUNT_OF(buffers)) {
        g_autoptr(GHashTable) shown = intern_table();
        size_t first_row = table_row_count(table);
        FOR_EACH (entry, report->entries, report->count) {
            if (isnan(metric(entry, *buffer, "plain_bytes")))
                continue;
            const struct report_entry *plain = with_codec(report, entry, *buffer, NULL);
            if (plain && plain != entry && g_hash_table_add(shown, (void *)plain))
                add_row(table, report, plain, *buffer, table_row_count(table) == first_row);
            add_row(table, report, entry, *buffer, table_row_count(table) == first_row);
        }
    }
    table_add_note(table, "Theory is the codes, their index and the scratch area. Measured is what "
                          "the device gave up for them, in whole pages, and Smaller is 4 bytes a "
                          "value over that. Encoding and upload are part of setup.");
    table_add_note(table, "A step's time is also given over that with the codec fp32, with its "
                          "95%% interval. A cell that departs has a lossy codec.");
}

static bool has_codec(const struct report_entry *entry) {
    return !isnan(metric(entry, buffers[0], "plain_bytes")) ||
           !isnan(metric(entry, buffers[1], "plain_bytes"));
}

static bool shows_change(const struct report_entry *entry, const char *name) {
    return has_codec(entry) && strstr(name, "storage") != NULL;
}

const struct exhibit exhibit_storage_table = {
    .title = "Compressed storage",
    .flags = EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|Codec|>In theory (MB)|>Scratch (MB)|>Measured (MB)|>Smaller|"
                                   ">Encode (ms)|>Upload (ms)|>Step (µs)|>Over fp32's|>Accuracy|"
                                   "Status",
    .fill = fill,
    .close = notes_add_origins,
    .claims = has_codec,
    .shows_change = shows_change,
};
