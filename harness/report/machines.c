#include "report/machines.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/notes.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *heading, *holder, *field;
} facts[] = {
    {"GPU", "machine", "gpu"},
    {"Driver", "machine", "driver"},
    {"CPU", "machine", "cpu"},
    {"Cores", "machine", "cores"},
    {"Memory", "machine", "memory_bytes"},
    {"System", "machine", "os"},
    {"Kernel", "machine", "kernel"},
    {"Compiler", "build", "compiler"},
    {"CUDA compiler", "build", "nvcc"},
    {"Commit", "build", "commit"},
    {"Started", NULL, "started"},
};

static void keep_newest(json_t *newest, const struct view *view, const json_t *result,
                        const json_t *cell) {
    size_t number = view_machine_number(view, result, cell);
    if (strcmp(json_get_text(result, "started", ""),
               json_get_text(json_array_get(newest, number), "started", "")) >= 0)
        json_array_set_new(newest, number,
                           json_pack("{sO* sO* sO*}", "machine", result_machine(result, cell),
                                     "build", json_object_get(result, "build"), "started",
                                     json_object_get(result, "started")));
}

/* A new array, by the machine's number, of the part of its newest result that `facts` reads. */
static json_t *newest_results(const struct view *view) {
    json_t *newest = json_array(), *result, *cell;
    size_t i, j;
    for (i = 0; i < json_object_size(view->machines); i++)
        json_array_append_new(newest, json_null());
    json_array_foreach (view->results, i, result) {
        json_array_foreach (result_cells(result), j, cell)
            if (json_object_get(cell, "machine"))
                keep_newest(newest, view, result, cell);
        keep_newest(newest, view, result, NULL);
    }
    return newest;
}

static const json_t *fact_of(const json_t *result, size_t fact) {
    const json_t *holder =
        facts[fact].holder ? json_object_get(result, facts[fact].holder) : result;
    const json_t *value = json_object_get(holder, facts[fact].field);
    return json_is_number(value) || json_string_length(value) > 0 ? value : NULL;
}

static void add_fact(struct table *table, const json_t *result, size_t fact) {
    const json_t *value = fact_of(result, fact);
    char *text = value ? json_to_text(value) : text_copy("");
    if (json_is_number(value) && strstr(facts[fact].field, "_bytes"))
        table_add_digits(table, json_number_value(value) / 0x1p30, 3, " GiB");
    else
        table_add_text(table, "%s", text);
    free(text);
}

struct table machines_table(const struct view *view) {
    json_t *results = newest_results(view);
    size_t count = json_object_size(view->machines);
    struct table table = table_create(count > 1 ? "The machines" : "The machine");
    table_add_column(&table, "Part", TABLE_LEFT);
    for (size_t i = 0; i < count; i++) {
        char *heading = count > 1 ? text_format("Machine %zu", i + 1) : text_copy("Machine");
        table_add_column(&table, heading, TABLE_LEFT);
        free(heading);
    }
    for (size_t fact = 0; fact < COUNT_OF(facts); fact++) {
        bool known = false;
        for (size_t i = 0; i < count; i++)
            known |= fact_of(json_array_get(results, i), fact) != NULL;
        if (!known)
            continue;
        table_add_row(&table, false);
        table_add_text(&table, "%s", facts[fact].heading);
        for (size_t i = 0; i < count; i++)
            add_fact(&table, json_array_get(results, i), fact);
    }
    json_decref(results);
    notes_add_origins(&table, view);
    return table;
}

/* A new object: the params of `ok` cells -> {machine's name -> place in the view}. */
static json_t *places_by_params(const struct view *view) {
    json_t *places = json_object();
    for (size_t i = 0; i < view->count; i++) {
        const struct view_entry *entry = &view->entries[i];
        char *key = json_to_key(cell_params(entry->cell));
        char *machine = result_machine_name(entry->result, entry->cell);
        if (cell_is(entry->cell, STATUS_OK))
            json_object_set_new(json_ensure_object(places, key), machine,
                                json_integer((json_int_t)i));
        free(key);
        free(machine);
    }
    return places;
}

static void add_times(struct table *table, const struct view *view, json_t *places) {
    const json_t *any = json_object_iter_value(json_object_iter(places));
    const struct view_entry *entry = &view->entries[json_integer_value(any)];
    char *label = cell_label_workload(entry->cell, result_datasets(entry->result));
    view_add_labelled_row(table, entry, label, false);
    free(label);
    const char *machine;
    json_t *unused;
    json_object_foreach (view->machines, machine, unused) {
        const json_t *place = json_object_get(places, machine);
        entry = place ? &view->entries[json_integer_value(place)] : NULL;
        table_add_digits(table, entry ? entry->train_s.median : NAN, 3, "");
        if (entry)
            notes_add_spread(table, entry);
        else
            table_add_text(table, "%s", "");
    }
}

struct table machines_side_by_side_table(const struct view *view) {
    struct table table = table_create("Train time on each machine");
    size_t count = json_object_size(view->machines);
    view_add_name_columns(&table);
    for (size_t i = 0; i < count; i++) {
        char *headings = text_format(">Machine %zu (s)|>Spread", i + 1);
        table_add_columns(&table, headings);
        free(headings);
    }
    json_t *all_places = count > 1 ? places_by_params(view) : NULL, *places;
    const char *key;
    json_object_foreach (all_places, key, places)
        if (json_object_size(places) > 1)
            add_times(&table, view, places);
    json_decref(all_places);
    table_drop_empty_columns(&table);
    notes_add_common(&table, view);
    return table;
}
