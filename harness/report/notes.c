#include "report/notes.h"

#include "base/text.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DISTURBED_MARK "\u2020"

char *notes_workload_name(const struct view_entry *entry) {
    const json_t *params = cell_params(entry->cell);
    const char *identity = json_get_text(params, "dataset", "an unknown dataset");
    const json_t *dataset = json_object_get(result_datasets(entry->result), identity);
    double rows = json_get_number(params, "train_samples"),
           epochs = json_get_number(params, "epochs");
    char *name = text_copy(
        strcmp(identity, "mnist") == 0 ? "MNIST" : json_get_text(dataset, "name", identity));
    if (rows < json_get_number(dataset, "train_count"))
        text_join(&name, " ", "(the first %.0f images)", rows);
    text_join(&name, ", ", "%.0f hidden units, %.0f epoch%s, rate %g, seed %.0f",
              json_get_number(params, "hidden"), epochs, epochs == 1 ? "" : "s",
              json_get_number(params, "learning_rate"), json_get_number(params, "seed"));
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

static void add_origin(struct table *table, const json_t *result) {
    const json_t *machine = json_object_get(result, "machine");
    char *name = view_machine_name(result, NULL);
    if (json_get_text(machine, "gpu", NULL) && json_get_text(machine, "driver", NULL))
        text_join(&name, ", ", "driver %s", json_get_text(machine, "driver", ""));
    table_add_note(table, "Measured on %s, %.10s, commit %.18s%s.", name,
                   json_get_text(result, "started", "undated"),
                   json_get_text(json_object_get(result, "build"), "commit", "unknown"),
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
    if (view->count > 0) {
        char *workload = notes_workload_name(view->entries);
        bool several = view->entries[view->count - 1].setting != view->entries[0].setting;
        table_add_note(table, "%s: %s.", several ? "Workload of the first row" : "Workload",
                       workload);
        free(workload);
    }
    for (size_t i = 0; i < json_array_size(view->results); i++)
        add_origin(table, json_array_get(view->results, i));
    if (view->replaced > 0)
        table_add_note(table, "Where results have the same cell, the newest that ran it is shown.");
}

static void add_omission(struct table *table, const json_t *members) {
    const json_t *first = json_array_get(members, 0), *cell = json_object_get(first, "cell");
    size_t count = json_array_size(members), i;
    char *which = NULL;
    json_t *variants = json_array(), *member;
    json_array_foreach (members, i, member) {
        json_t *variant = json_object_get(cell_params(json_object_get(member, "cell")), "variant");
        if (!json_contains(variants, variant)) {
            json_array_append(variants, variant);
            text_join(&which, ", ", "%s", json_string_value(variant));
        }
    }
    char *label = count == 1 ? cell_label(cell, json_object_get(first, "datasets"))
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
    size_t i;
    json_array_foreach (view->untimed, i, member) {
        const json_t *cell = json_object_get(member, "cell");
        char *kind = text_format("%s %s", cell_status(cell), json_get_text(cell, "reason", ""));
        if (with_skipped || !cell_is(cell, STATUS_SKIPPED))
            json_array_append(json_ensure_array(kinds, kind), member);
        free(kind);
    }
    const char *kind;
    json_object_foreach (kinds, kind, member)
        add_omission(table, member);
    json_decref(kinds);
}

void notes_write_caption(const struct view_entry *entry, FILE *file) {
    char *parts[] = {entry ? view_series_name(entry) : NULL,
                     entry ? notes_workload_name(entry) : NULL,
                     entry ? view_machine_name(entry->result, entry->cell) : NULL};
    fputs("# series\tworkload\tmachine\n", file);
    for (size_t i = 0; i < 3; i++) {
        table_write_field(parts[i] ? parts[i] : "", file);
        fputc(i < 2 ? '\t' : '\n', file);
        free(parts[i]);
    }
}
