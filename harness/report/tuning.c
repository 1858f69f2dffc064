#include "report/tuning.h"

#include "base/text.h"
#include "report/notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Release with free(). */
static char *describe_values(json_t *values) {
    char *text = NULL;
    const char *name;
    json_t *value;
    json_object_foreach (values, name, value)
        text_join(&text, " ", "%s=%s", name,
                  json_is_string(value) ? json_string_value(value) : "?");
    return text ? text_make_printable(text) : text_copy("the defaults");
}

static void add_values(struct table *table, json_t *values) {
    char *text = describe_values(values);
    table_add_text(table, "%s", text);
    free(text);
}

static void add_gain(struct table *table, const struct view_entry *before,
                     const struct view_entry *after) {
    struct summary gain = {.median = NAN, .low = NAN};
    if (before && after)
        gain = cell_ratio(before->cell, after->cell, "train_s");
    table_add_ratio(table, gain);
}

struct table tuning_gain_table(const struct view *view) {
    struct table table = table_create("The gain from tuning");
    view_add_name_columns(&table);
    table_add_columns(&table, ">Default (s)|>Tuned (s)|>Tiling|>Ordering|>In all|Values");
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        json_t *values = json_object_get(json_object_get(entry->cell, "tuning"), "values");
        if (!values || !cell_is(entry->cell, STATUS_OK) ||
            strcmp(json_get_text(cell_params(entry->cell), "tuned", ""), "yes") != 0)
            continue;
        const struct view_entry *base = view_find(view, entry, json_pack("{sn}", "tuned"));
        const struct view_entry *tiled =
            view_find(view, entry, json_pack("{ss}", "tuned", "tiling"));
        if (!base)
            continue;
        view_add_named_row(&table, base, false);
        table_add_digits(&table, base->train_s.median, 3, "");
        table_add_digits(&table, entry->train_s.median, 3, "");
        add_gain(&table, base, tiled);
        add_gain(&table, tiled, entry);
        add_gain(&table, base, entry);
        add_values(&table, values);
    }
    table_drop_empty_columns(&table);
    table_add_note(
        &table, "Tiling is the speed-up from tuned=no to tuned=tiling, and ordering from there "
                "to tuned=yes, each with its 95%% interval. The search had none of these samples.");
    notes_add_origins(&table, view);
    return table;
}

static void note_rejections(struct table *table, const json_t *tuning) {
    size_t i;
    json_t *rejected;
    json_array_foreach (json_object_get(tuning, "rejected"), i, rejected) {
        char *values = describe_values(json_object_get(rejected, "values"));
        if (cell_is_faulty(rejected))
            table_add_note(table, "%s %s: %s: %s.", json_get_text(tuning, "label", ""), values,
                           cell_status(rejected), json_get_text(rejected, "reason", ""));
        free(values);
    }
}

struct table tuning_search_table(const json_t *tunings) {
    struct table table = table_create(NULL);
    table_add_columns(&table,
                      "Cell|>Tried|>Rejected|>Default (s)|>Tuned (s)|>Tiling|>Ordering|Values");
    size_t i;
    json_t *tuning;
    json_array_foreach (tunings, i, tuning) {
        table_add_row(&table, false);
        table_add_text(&table, "%s", json_get_text(tuning, "label", ""));
        table_add_fixed(&table, json_get_number(tuning, "tried"), 0, "");
        table_add_text(&table, "%zu", json_array_size(json_object_get(tuning, "rejected")));
        table_add_digits(&table, json_get_number(tuning, "default_s"), 3, "");
        table_add_digits(&table, json_get_number(tuning, "tuned_s"), 3, "");
        table_add_fixed(&table, json_get_number(tuning, "tiling_gain"), 2, "×");
        table_add_fixed(&table, json_get_number(tuning, "ordering_gain"), 2, "×");
        if (cell_is(tuning, STATUS_OK))
            add_values(&table, json_object_get(tuning, "values"));
        else
            table_add_text(&table, "%s: %s", cell_status(tuning),
                           json_get_text(tuning, "reason", ""));
        note_rejections(&table, tuning);
    }
    table_add_note(&table,
                   "The gains are from fresh samples, taken in turn after the search. One that "
                   "noise could explain is 1.00×, and its values are not kept.");
    return table;
}
