#include "report/storage.h"

#include "base/text.h"
#include "report/notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double metric(const struct view_entry *entry, const char *key, const char *what) {
    char *name = text_format("%s_%s", key, what);
    double median = cell_summary(entry->cell, name).median;
    free(name);
    return median;
}

static void add_codec(struct table *table, const struct view_entry *entry, const char *key) {
    const char *asked = json_get_text(cell_params(entry->cell), key, "none");
    const char *used = json_get_text(json_object_get(entry->cell, "facts"), key, asked);
    if (strcmp(asked, used) == 0)
        table_add_text(table, "%s=%s", key, asked);
    else
        table_add_text(table, "%s=%s: %s", key, asked, used);
}

static void add_time(struct table *table, const struct view_entry *entry,
                     const struct view_entry *base) {
    struct summary ratio = {.median = base ? 1 : NAN, .low = NAN};
    if (base && base != entry)
        ratio = cell_ratio(entry->cell, base->cell, "train_s");
    table_add_digits(table, entry->step_us, 3, "");
    table_add_ratio(table, ratio);
}

static const struct view_entry *with_codec(const struct view *view, const struct view_entry *entry,
                                           const char *key, const char *codec) {
    return view_find(view, entry, json_pack("{ss? sn}", key, codec, "storage_limit"));
}

static void add_row(struct table *table, const struct view *view, const struct view_entry *entry,
                    const char *key, bool starts_group) {
    double measured = metric(entry, key, "measured_bytes");
    json_t *changes = json_pack("{sn}", key);
    char *name = view_name(entry, changes);
    struct view_entry named = *entry;
    named.name = name;
    view_add_named_row(table, &named, starts_group);
    add_codec(table, entry, key);
    table_add_any_figure(table, metric(entry, key, "bytes") / 1e6);
    table_add_any_figure(table, metric(entry, key, "scratch_bytes") / 1e6);
    table_add_any_figure(table, measured / 1e6);
    table_add_fixed(table, metric(entry, key, "plain_bytes") / measured, 2, "×");
    table_add_any_figure(table, 1e3 * metric(entry, key, "encode_s"));
    table_add_any_figure(table, 1e3 * metric(entry, key, "upload_s"));
    add_time(table, entry, with_codec(view, entry, key, "fp32"));
    table_add_fixed(table, 100 * entry->accuracy, 2, "%");
    table_add_text(table, "%s", cell_status(entry->cell));
    json_decref(changes);
    free(name);
}

/* The cell with no codec stands before the first that is compared with it. */
static void add_rows(struct table *table, const struct view *view, const char *key) {
    json_t *shown = json_object();
    size_t first_row = table_row_count(table);
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        if (isnan(metric(entry, key, "plain_bytes")))
            continue;
        const struct view_entry *plain = with_codec(view, entry, key, NULL);
        size_t count = json_object_size(shown);
        if (plain && plain != entry && view_number(shown, plain, VIEW_CELL, NULL) == count)
            add_row(table, view, plain, key, table_row_count(table) == first_row);
        add_row(table, view, entry, key, table_row_count(table) == first_row);
    }
    json_decref(shown);
}

struct table storage_table(const struct view *view) {
    struct table table = table_create("Compressed storage");
    view_add_name_columns(&table);
    table_add_columns(&table, "Codec|>In theory (MB)|>Scratch (MB)|>Measured (MB)|>Smaller|"
                              ">Encode (ms)|>Upload (ms)|>Step (µs)|>Over fp32's|>Accuracy|Status");
    add_rows(&table, view, "storage");
    add_rows(&table, view, "activation_storage");
    table_drop_empty_columns(&table);
    table_add_note(&table,
                   "Theory is the codes, their index and the scratch area. Measured is what "
                   "the device gave up for them, in whole pages, and Smaller is 4 bytes a "
                   "value over that. Encoding and upload are part of setup.");
    table_add_note(&table, "A step's time is also given over that with the codec fp32, with its "
                           "95%% interval. A cell that departs has a lossy codec.");
    notes_add_origins(&table, view);
    return table;
}
