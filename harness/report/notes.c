#include "report/notes.h"

#include "base/text.h"
#include "results/published.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DISTURBED_MARK "\u2020"

char *notes_problem_name(const struct view_entry *entry) {
    const json_t *params = cell_params(entry->cell);
    const char *identity = json_get_text(params, "dataset", "an unknown dataset");
    const json_t *dataset = json_object_get(result_datasets(entry->result), identity);
    double rows = json_get_number(params, "train_samples");
    char *name = text_copy(
        strcmp(identity, "mnist") == 0 ? "MNIST" : json_get_text(dataset, "name", identity));
    if (rows < json_get_number(dataset, "train_count"))
        text_join(&name, " ", "(the first %.0f images)", rows);
    text_join(&name, ", ", "%.0f hidden units", json_get_number(params, "hidden"));
    return text_make_printable(name);
}

char *notes_workload_name(const struct view_entry *entry) {
    const json_t *params = cell_params(entry->cell);
    double epochs = json_get_number(params, "epochs");
    char *name = notes_problem_name(entry);
    text_join(&name, ", ", "%.0f epoch%s, rate %g, seed %.0f", epochs, epochs == 1 ? "" : "s",
              json_get_number(params, "learning_rate"), json_get_number(params, "seed"));
    if (cell_scaling(entry->cell))
        text_join(&name, ", ", "%s scaling", cell_scaling(entry->cell));
    if (cell_target(entry->cell) > 0)
        text_join(&name, ", ", "stopping at %g%%", 100 * cell_target(entry->cell));
    return text_make_printable(name);
}

static bool was_disturbed(const struct view_entry *entry) {
    size_t i;
    json_t *sample;
    json_array_foreach (cell_samples(entry->cell), i, sample)
        if (json_get_text(sample, "disturbed", NULL))
            return true;
    return false;
}

void notes_add_spread(struct table *table, const struct view_entry *entry) {
    const char *mark = was_disturbed(entry) ? DISTURBED_MARK " " : "";
    if (isfinite(entry->train_s.spread))
        table_add_text(table, "%s\u00b1%.1f%%", mark, 100 * entry->train_s.spread);
    else
        table_add_text(table, "%sunknown", mark);
}

static void add_origin(struct table *table, const struct view *view, const json_t *result) {
    const json_t *machine = json_object_get(result, "machine");
    char *name = result_machine_name(result, NULL);
    if (json_object_size(view->machines) > 1)
        text_join(&name, " ", "(machine %zu)", 1 + view_machine_number(view, result, NULL));
    if (json_get_text(machine, "gpu", NULL) && json_get_text(machine, "driver", NULL))
        text_join(&name, ", ", "driver %s", json_get_text(machine, "driver", ""));
    table_add_note(table, "Measured on %s, %.10s, commit %.18s%s.", name,
                   json_get_text(result, "started", "undated"), result_commit(result),
                   result_is_complete(result) ? "" : "; the sweep is unfinished");
    free(name);
}

void notes_add_common(struct table *table, const struct view *view) {
    if (view->count == 0)
        table_add_note(table, "No cell has a time that was checked.");
    else
        table_add_note(table,
                       "Times are medians over n fresh processes. Spread is the 95%% interval "
                       "of the median train time, which takes %d samples to know.",
                       STATISTICS_LEAST_FOR_INTERVAL);
    bool disturbed = false;
    for (size_t i = 0; i < view->count; i++)
        disturbed |= was_disturbed(&view->entries[i]);
    if (disturbed)
        table_add_note(table, DISTURBED_MARK " The GPU was throttled, changed its clock or was "
                                             "shared during a sample.");
    notes_add_origins(table, view);
}

void notes_add_origins(struct table *table, const struct view *view) {
    if (view->setting_count == 1) {
        char *workload = notes_workload_name(view->entries);
        table_add_note(table, "Workload: %s.", workload);
        free(workload);
    } else if (view->setting_count > 1) {
        table_add_note(table, "Workload, except as a row says: " PUBLISHED_WORKLOAD ".");
    }
    for (size_t i = 0; i < json_array_size(view->results); i++)
        add_origin(table, view, json_array_get(view->results, i));
    if (view->replaced > 0)
        table_add_note(table, "Where results have the same cell, the newest that ran it is shown.");
}

static void add_omission(struct table *table, const struct view *view, const json_t *members) {
    const struct view_entry *first = &view->untimed[json_integer_value(json_array_get(members, 0))];
    const json_t *cell = first->cell;
    size_t count = json_array_size(members), i;
    char *which = NULL;
    json_t *variants = json_array(), *member;
    json_array_foreach (members, i, member) {
        const json_t *params = cell_params(view->untimed[json_integer_value(member)].cell);
        json_t *variant = json_object_get(params, "variant");
        if (!json_contains(variants, variant)) {
            json_array_append(variants, variant);
            text_join(&which, ", ", "%s", json_string_value(variant));
        }
    }
    char *label = count == 1 ? cell_label(cell, result_datasets(first->result))
                             : text_format("%zu cells of %s", count, which);
    const char *reason = json_get_text(cell, "reason", NULL);
    table_add_note(table, "Left out as %s: %s%s%s.", cell_status(cell), label, reason ? ": " : "",
                   reason ? reason : "");
    free(label);
    free(which);
    json_decref(variants);
}

void notes_add_omissions(struct table *table, const struct view *view, bool with_skipped) {
    json_t *kinds = json_object(), *member;
    for (size_t i = 0; i < view->untimed_count; i++) {
        const json_t *cell = view->untimed[i].cell;
        char *kind = text_format("%s %s", cell_status(cell), json_get_text(cell, "reason", ""));
        if (with_skipped || !cell_is(cell, STATUS_SKIPPED))
            json_array_append_new(json_ensure_array(kinds, kind), json_integer((json_int_t)i));
        free(kind);
    }
    const char *kind;
    json_object_foreach (kinds, kind, member)
        add_omission(table, view, member);
    json_decref(kinds);
}

void notes_write_caption(const struct view_entry *entry, FILE *file) {
    char *workload = entry ? notes_workload_name(entry) : NULL;
    notes_write_caption_with(entry, workload, file);
    free(workload);
}

void notes_write_caption_with(const struct view_entry *entry, const char *workload, FILE *file) {
    char *series = entry ? view_series_name(entry) : NULL;
    char *machine = entry ? result_machine_name(entry->result, entry->cell) : NULL;
    const char *parts[] = {series, workload, machine};
    fputs("# series\tworkload\tmachine\n", file);
    for (size_t i = 0; i < 3; i++) {
        table_write_field(parts[i] ? parts[i] : "", file);
        fputc(i < 2 ? '\t' : '\n', file);
    }
    free(series);
    free(machine);
}
