#include "report/view.h"

#include "base/memory.h"
#include "base/text.h"
#include "results/keys.h"
#include "results/published.h"
#include "results/result.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

char *view_machine_name(const json_t *result, const json_t *cell) {
    const json_t *own = json_object_get(cell, "machine");
    const json_t *machine = own ? own : json_object_get(result, "machine");
    char *name = text_copy(json_get_text(machine, "gpu", ""));
    text_join(&name, " and ", "%s", json_get_text(machine, "cpu", "an unknown CPU"));
    return text_make_printable(name);
}

/* Which parameters a key is made of. Each has those of the one before. */
enum scope { SCOPE_MACHINE, SCOPE_SETTING, SCOPE_SERIES, SCOPE_CELL };

static char *key_of(const json_t *result, const json_t *cell, enum scope scope) {
    json_t *kept = json_object(), *value;
    const char *name;
    json_object_foreach (cell_params(cell), name, value) {
        const struct key *key = keys_find(name);
        enum scope least = strcmp(name, "batch") == 0         ? SCOPE_CELL
                           : key && key->role == KEY_WORKLOAD ? SCOPE_SETTING
                                                              : SCOPE_SERIES;
        if (scope >= least)
            json_object_set(kept, name, value);
    }
    char *key = view_machine_name(result, cell), *params = json_to_key(kept);
    text_join(&key, " ", "%s", params);
    free(params);
    json_decref(kept);
    return key;
}

/* Numbers keys in the order in which they first appear. */
static size_t number_of(json_t *known, const struct view_entry *entry, enum scope scope) {
    char *key = key_of(entry->result, entry->cell, scope);
    if (!json_object_get(known, key))
        json_object_set_new(known, key, json_integer((json_int_t)json_object_size(known)));
    size_t number = (size_t)json_integer_value(json_object_get(known, key));
    free(key);
    return number;
}

static bool was_run(const json_t *cell) {
    return !cell_is(cell, STATUS_SKIPPED) && !cell_is(cell, STATUS_PENDING);
}

/* Of two copies of a cell, the newer stands, unless it never ran. */
static bool supersedes(const struct view_entry *entry, const struct view_entry *other) {
    if (was_run(entry->cell) != was_run(other->cell))
        return was_run(entry->cell);
    return strcmp(json_get_text(entry->result, "started", ""),
                  json_get_text(other->result, "started", "")) >= 0;
}

static void gather(struct view *view) {
    size_t i, j, room = 0;
    json_t *known = json_object(), *result, *cell;
    json_array_foreach (view->results, i, result)
        room += json_array_size(result_cells(result));
    view->entries = memory_zeroed(room, sizeof *view->entries);
    json_array_foreach (view->results, i, result) {
        json_array_foreach (result_cells(result), j, cell) {
            struct view_entry entry = {.cell = cell, .result = result};
            size_t place = number_of(known, &entry, SCOPE_CELL);
            bool is_new = place == view->count;
            view->count += is_new;
            view->replaced += !is_new;
            if (is_new || supersedes(&entry, &view->entries[place]))
                view->entries[place] = entry;
        }
    }
    json_decref(known);
}

static void set_untimed_aside(struct view *view) {
    size_t kept = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = &view->entries[i];
        if (cell_is_timed(entry->cell))
            view->entries[kept++] = *entry;
        else
            json_array_append_new(view->untimed,
                                  json_pack("{sO sO*}", "cell", entry->cell, "datasets",
                                            result_datasets(entry->result)));
    }
    view->count = kept;
}

static double steps_of(const json_t *params) {
    return json_get_number(params, "epochs") *
           ceil(json_get_number(params, "train_samples") / json_get_number(params, "batch"));
}

static void describe(struct view_entry *entry) {
    const struct published_version *published = published_for_variant(cell_variant(entry->cell));
    char *method = cell_label_method(entry->cell);
    entry->name = text_copy(published ? published->version : "");
    text_join(&entry->name, " ", "%s", cell_variant(entry->cell));
    if (*method)
        text_join(&entry->name, " ", "%s", method);
    free(method);
    text_make_printable(entry->name);
    entry->setting_label = cell_label_workload(entry->cell, result_datasets(entry->result));
    entry->batch = json_get_number(cell_params(entry->cell), "batch");
    entry->train_s = cell_summary(entry->cell, "train_s");
    entry->step_us = 1e6 * entry->train_s.median / steps_of(cell_params(entry->cell));
    entry->total_s = cell_summary(entry->cell, "total_s").median;
    entry->accuracy = json_get_number(entry->cell, "test_accuracy");
}

/* The report's versions in their order, then the rest. */
static size_t rank_of(const struct view_entry *entry) {
    const struct published_version *published = published_for_variant(cell_variant(entry->cell));
    return published ? (size_t)published->version[1] : SIZE_MAX;
}

#define ORDER_BY(a, b)                                                                             \
    if ((a) != (b))                                                                                \
    return (a) < (b) ? -1 : 1

static int compare_entries(const void *left, const void *right) {
    const struct view_entry *a = left, *b = right;
    ORDER_BY(a->setting, b->setting);
    ORDER_BY(rank_of(a), rank_of(b));
    ORDER_BY(a->series, b->series);
    ORDER_BY(a->batch, b->batch);
    return 0;
}

static void name_machines(struct view *view) {
    for (struct view_entry *entry = view->entries; entry < view->entries + view->count; entry++) {
        char *machine = view_machine_name(entry->result, entry->cell);
        text_join(&entry->setting_label, " on ", "%s", machine);
        free(machine);
    }
}

struct view view_create(json_t *results) {
    struct view view = {.results = results, .untimed = json_array()};
    gather(&view);
    set_untimed_aside(&view);
    json_t *machines = json_object(), *settings = json_object(), *series = json_object();
    struct view_entry *end = view.entries + view.count;
    for (struct view_entry *entry = view.entries; entry < end; entry++) {
        describe(entry);
        number_of(machines, entry, SCOPE_MACHINE);
        if (!*entry->setting_label)
            number_of(settings, entry, SCOPE_SETTING);
    }
    for (struct view_entry *entry = view.entries; entry < end; entry++) {
        entry->setting = number_of(settings, entry, SCOPE_SETTING);
        entry->series = number_of(series, entry, SCOPE_SERIES);
    }
    if (json_object_size(machines) > 1)
        name_machines(&view);
    qsort(view.entries, view.count, sizeof *view.entries, compare_entries);
    /* With one setting, the note under the table says it all. */
    for (struct view_entry *entry = view.entries; entry < end; entry++)
        if (json_object_size(settings) == 1)
            entry->setting_label[0] = '\0';
    json_decref(machines);
    json_decref(settings);
    json_decref(series);
    return view;
}

void view_free(struct view *view) {
    for (size_t i = 0; i < view->count; i++) {
        free(view->entries[i].setting_label);
        free(view->entries[i].name);
    }
    free(view->entries);
    json_decref(view->untimed);
    *view = (struct view){0};
}

const struct view_entry *view_series_end(const struct view *view, const struct view_entry *first) {
    const struct view_entry *end = first;
    while (end < view->entries + view->count && end->series == first->series)
        end++;
    return end;
}

char *view_series_name(const struct view_entry *entry) {
    return text_make_printable(text_format("%s %s", entry->name, cell_precision(entry->cell)));
}

void view_add_name_columns(struct table *table) {
    table_add_column(table, "Variant", TABLE_LEFT);
    table_add_column(table, "Workload", TABLE_LEFT);
    table_add_column(table, "Precision", TABLE_LEFT);
    table_add_column(table, "Batch", TABLE_RIGHT);
}

void view_add_named_row(struct table *table, const struct view_entry *entry, bool starts_group) {
    table_add_row(table, starts_group);
    table_add_text(table, "%s", entry->name);
    table_add_text(table, "%s", entry->setting_label);
    table_add_text(table, "%s", cell_precision(entry->cell));
    table_add_fixed(table, entry->batch, 0, "");
}
