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

size_t view_machine_number(const struct view *view, const json_t *result, const json_t *cell) {
    char *name = result_machine_name(result, cell);
    size_t number = json_number_key(view->machines, name);
    free(name);
    return number;
}

static json_t *changed_params(const struct view_entry *entry, json_t *changes) {
    json_t *params = json_copy(cell_params(entry->cell)), *value;
    const char *name;
    json_object_foreach (changes, name, value)
        if (json_is_null(value))
            json_object_del(params, name);
        else
            json_object_set(params, name, value);
    return params;
}

static char *key_of(const struct view_entry *entry, enum view_scope scope, json_t *changes) {
    json_t *kept = changed_params(entry, changes), *value;
    const char *name;
    void *next;
    json_object_foreach_safe(kept, next, name, value) {
        const struct key *key = keys_find(name);
        enum view_scope least = strcmp(name, "batch") == 0         ? VIEW_CELL
                                : key && key->role == KEY_WORKLOAD ? VIEW_SETTING
                                                                   : VIEW_SERIES;
        if (scope < least)
            json_object_del(kept, name);
    }
    char *key = result_machine_name(entry->result, entry->cell), *params = json_to_key(kept);
    text_join(&key, " ", "%s", params);
    free(params);
    json_decref(kept);
    return key;
}

size_t view_number(json_t *known, const struct view_entry *entry, enum view_scope scope,
                   json_t *changes) {
    char *key = key_of(entry, scope, changes);
    size_t number = json_number_key(known, key);
    free(key);
    return number;
}

const struct view_entry *view_find(const struct view *view, const struct view_entry *entry,
                                   json_t *changes) {
    char *key = key_of(entry, VIEW_CELL, changes);
    const json_t *place = json_object_get(view->places, key);
    const struct view_entry *found = place ? &view->entries[json_integer_value(place)] : NULL;
    free(key);
    json_decref(changes);
    return found && cell_is(found->cell, STATUS_OK) ? found : NULL;
}

static json_t *changed_cell(const struct view_entry *entry, json_t *changes) {
    return json_pack("{so}", "params", changed_params(entry, changes));
}

static char *workload_label(const struct view_entry *entry, json_t *changes) {
    json_t *cell = changed_cell(entry, changes);
    char *label = cell_label_workload(cell, result_datasets(entry->result));
    json_decref(cell);
    return label;
}

char *view_label(const struct view *view, const struct view_entry *entry, json_t *changes) {
    /* With one setting, the note under the table says it all. */
    bool is_noted = view->setting_count == 1 && entry->setting == 0;
    char *label = is_noted ? text_copy("") : workload_label(entry, changes);
    if (json_object_size(view->machines) > 1)
        text_join(&label, " on ", "machine %zu",
                  1 + view_machine_number(view, entry->result, entry->cell));
    return label;
}

static bool is_experiment(const struct view_entry *entry) {
    const char *name;
    json_t *value;
    json_object_foreach (cell_params(entry->cell), name, value)
        if (published_claim(cell_variant(entry->cell), name))
            return true;
    return cell_target(entry->cell) > 0 || cell_scaling(entry->cell) || cell_reloads(entry->cell) ||
           cell_ranks(entry->cell) > 1 || cell_is_remote(entry->cell) ||
           cell_has_codec(entry->cell);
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
        view_machine_number(view, result, NULL);
        json_array_foreach (result_cells(result), j, cell) {
            if (json_object_get(cell, "machine"))
                view_machine_number(view, result, cell);
            struct view_entry entry = {.cell = cell, .result = result};
            size_t place = view_number(known, &entry, VIEW_CELL, NULL);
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
    view->untimed = memory_zeroed(view->count, sizeof *view->untimed);
    for (size_t i = 0; i < view->count; i++)
        if (cell_is_timed(view->entries[i].cell))
            view->entries[kept++] = view->entries[i];
        else
            view->untimed[view->untimed_count++] = view->entries[i];
    view->count = kept;
}

static double steps_of(const json_t *cell) {
    const json_t *params = cell_params(cell);
    return cell_epochs(cell) *
           ceil(json_get_number(params, "train_samples") / json_get_number(params, "batch"));
}

char *view_name(const struct view_entry *entry, json_t *changes) {
    const struct published_version *published = published_for_variant(cell_variant(entry->cell));
    json_t *cell = changed_cell(entry, changes);
    char *method = cell_label_method(cell), *name = text_copy(published ? published->version : "");
    text_join(&name, " ", "%s", cell_variant(entry->cell));
    if (*method)
        text_join(&name, " ", "%s", method);
    free(method);
    json_decref(cell);
    return text_make_printable(name);
}

static void describe(const struct view *view, struct view_entry *entry) {
    entry->name = view_name(entry, NULL);
    entry->setting_label = view_label(view, entry, NULL);
    entry->batch = json_get_number(cell_params(entry->cell), "batch");
    entry->train_s = cell_summary(entry->cell, "train_s");
    entry->step_us = 1e6 * entry->train_s.median / steps_of(entry->cell);
    entry->total_s = cell_summary(entry->cell, "total_s").median;
    entry->accuracy = json_get_number(entry->cell, "test_accuracy");
}

/* The report's versions in their order, then the rest. */
static size_t rank_of(const struct view_entry *entry) {
    const struct published_version *published = published_for_variant(cell_variant(entry->cell));
    return published ? (size_t)published->version[1] : SIZE_MAX;
}

static int compare_entries(const void *left, const void *right) {
    const struct view_entry *a = left, *b = right;
    ORDER_BY(a->setting, b->setting);
    ORDER_BY(rank_of(a), rank_of(b));
    ORDER_BY(a->series, b->series);
    ORDER_BY(a->batch, b->batch);
    return 0;
}

/* The report's workload gets the first numbers, and untimed cells the last. */
static void number_entries(struct view *view) {
    json_t *settings = json_object(), *series = json_object();
    for (struct view_entry *entry = view->entries; entry < view->entries + view->count; entry++) {
        char *label = workload_label(entry, NULL);
        if (!*label)
            view_number(settings, entry, VIEW_SETTING, NULL);
        free(label);
    }
    for (struct view_entry *entry = view->entries; entry < view->entries + view->count; entry++) {
        entry->setting = view_number(settings, entry, VIEW_SETTING, NULL);
        entry->series = view_number(series, entry, VIEW_SERIES, NULL);
    }
    view->setting_count = json_object_size(settings);
    for (size_t i = 0; i < view->untimed_count; i++)
        view->untimed[i].setting = view_number(settings, &view->untimed[i], VIEW_SETTING, NULL);
    json_decref(settings);
    json_decref(series);
}

struct view view_create(json_t *results) {
    struct view view = {.results = results, .machines = json_object(), .places = json_object()};
    gather(&view);
    set_untimed_aside(&view);
    number_entries(&view);
    for (size_t i = 0; i < view.count; i++)
        describe(&view, &view.entries[i]);
    for (size_t i = 0; i < view.untimed_count; i++)
        describe(&view, &view.untimed[i]);
    qsort(view.entries, view.count, sizeof *view.entries, compare_entries);
    for (size_t i = 0; i < view.count; i++)
        view_number(view.places, &view.entries[i], VIEW_CELL, NULL);
    for (struct view_entry *entry = view.entries; entry < view.entries + view.count; entry++) {
        const struct view_entry *usual = view_find(&view, entry, json_pack("{si}", "seed", 1));
        entry->is_further_seed = usual && usual != entry;
        entry->is_experiment = entry->is_further_seed || is_experiment(entry);
    }
    return view;
}

static void free_entries(struct view_entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(entries[i].setting_label);
        free(entries[i].name);
    }
    free(entries);
}

void view_free(struct view *view) {
    free_entries(view->entries, view->count);
    free_entries(view->untimed, view->untimed_count);
    json_decref(view->machines);
    json_decref(view->places);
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
    table_add_columns(table, "Variant|Workload|Precision|>Batch");
}

void view_add_named_row(struct table *table, const struct view_entry *entry, bool starts_group) {
    view_add_labelled_row(table, entry, entry->setting_label, starts_group);
}

void view_add_labelled_row(struct table *table, const struct view_entry *entry, const char *label,
                           bool starts_group) {
    table_add_row(table, starts_group);
    table_add_text(table, "%s", entry->name);
    table_add_text(table, "%s", label);
    table_add_text(table, "%s", cell_precision(entry->cell));
    table_add_fixed(table, entry->batch, 0, "");
}
