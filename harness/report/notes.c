#include "report/notes.h"

#include "base/text.h"
#include "cell/paper.h"

#include <math.h>

#define DISTURBED_MARK "\u2020"

const char *notes_problem_name(const struct report_entry *entry) {
    const struct cell_params *params = entry->params;
    bool is_part = params->train_samples < entry->cell->dataset.train_count;
    return intern_format(
        "%s%s, %u hidden units",
        strcmp(params->dataset, "mnist") == 0 ? "MNIST" : entry->cell->dataset.name,
        is_part ? intern_format(" (the first %u images)", params->train_samples) : "",
        params->hidden);
}

static const char *workload_name(const struct report_entry *entry) {
    const struct cell_params *params = entry->params;
    const char *name = intern_format(
        "%s, %u epoch%s, rate %g, seed %llu", notes_problem_name(entry), params->epochs,
        text_plural(params->epochs), params->learning_rate, (unsigned long long)params->seed);
    if (params->rate_scaling)
        name =
            intern_format("%s, %s scaling", name, params_text(params, keys_find("rate_scaling")));
    if (params->target_accuracy > 0)
        name = intern_format("%s, stopping at %g%%", name, 100 * params->target_accuracy);
    return name;
}

static bool was_disturbed(const struct report_entry *entry) {
    FOR_EACH (sample, entry->cell->samples, entry->cell->sample_count)
        if (sample->disturbed)
            return true;
    return false;
}

void notes_add_spread(struct table *table, const struct report_entry *entry) {
    const char *mark = was_disturbed(entry) ? DISTURBED_MARK " " : "";
    if (isfinite(entry->train_s.spread))
        table_add_text(table, "%s\u00b1%.1f%%", mark, 100 * entry->train_s.spread);
    else
        table_add_text(table, "%sunknown", mark);
}

static void add_origin(struct table *table, const struct report *report,
                       const struct result *result) {
    const char *name = result->machine_name;
    const char *driver = json_get_text(result->machine, "driver", NULL);
    if (g_hash_table_size(report->machines) > 1)
        name = intern_format("%s (machine %zu)", name, 1 + intern_number(report->machines, name));
    if (driver && json_get_text(result->machine, "gpu", NULL))
        name = intern_format("%s, driver %s", name, driver);
    table_add_note(table, "Measured on %s, %.10s, commit %.18s%s.", name,
                   *result->started ? result->started : "undated", result->commit,
                   result->is_complete ? "" : "; the sweep is unfinished");
}

void notes_add_common(struct table *table, const struct report *report) {
    if (report->count == 0)
        table_add_note(table, "No cell has a time that was checked.");
    else
        table_add_note(table,
                       "Times are medians over n fresh processes. Spread is the 95%% interval "
                       "of the median train time, which takes %d samples to know.",
                       STATISTICS_LEAST_FOR_INTERVAL);
    bool disturbed = false;
    FOR_EACH (entry, report->entries, report->count)
        disturbed |= was_disturbed(entry);
    if (disturbed)
        table_add_note(table, DISTURBED_MARK " The GPU was throttled, changed its clock or was "
                                             "shared during a sample.");
    notes_add_origins(table, report);
}

void notes_add_origins(struct table *table, const struct report *report) {
    if (report->setting_count == 1)
        table_add_note(table, "Workload: %s.", workload_name(report->entries));
    else if (report->setting_count > 1)
        table_add_note(table, "Workload, except as a row says: " PAPER_WORKLOAD ".");
    for (const struct result *result = report->results; result; result = result->next)
        add_origin(table, report, result);
    if (report->replaced > 0)
        table_add_note(table, "Where results have the same cell, the newest that ran it is shown.");
}

/* The cells that were left out in one way. */
struct omission {
    const char *way, *reason, *label, *variants;
    size_t count;
};

struct omissions {
    struct omission *items;
    GHashTable *numbers, *variants_named;
};

static void omit(struct omissions *all, const struct cell *cell, const char *way,
                 const char *reason) {
    const char *kind = intern_join(way, ": ", reason);
    struct omission *own = &all->items[intern_number(all->numbers, kind)];
    if (own->count++ == 0)
        *own = (struct omission){way, reason, cell->label, "", 1};
    if (g_hash_table_add(all->variants_named, (void *)intern_join(kind, " ", cell->params.variant)))
        own->variants = intern_join(own->variants, ", ", cell->params.variant);
}

void notes_add_omissions(struct table *table, const struct report *report, bool with_skipped) {
    g_autofree struct omission *items =
        memory_zeroed(report->count + report->untimed_count, sizeof *items);
    g_autoptr(GHashTable) numbers = intern_table();
    g_autoptr(GHashTable) variants_named = intern_table();
    struct omissions all = {items, numbers, variants_named};
    FOR_EACH (entry, report->untimed, report->untimed_count)
        if (with_skipped || entry->cell->status != CELL_SKIPPED)
            omit(&all, entry->cell, intern_format("as %s", entry->cell->status_name),
                 entry->cell->reason ? entry->cell->reason : "");
    FOR_EACH (entry, report->entries, report->count)
        if (entry->params->unknown)
            omit(&all, entry->cell, "of every ratio",
                 intern_format("this mlpbench does not know %s",
                               settings_label(entry->params->unknown)));
    FOR_EACH (each, items, g_hash_table_size(numbers)) {
        const char *which = each->count == 1
                                ? each->label
                                : intern_format("%zu cells of %s", each->count, each->variants);
        table_add_note(table, "Left out %s: %s.", each->way,
                       intern_join(which, ": ", each->reason));
    }
}

void notes_write_caption(const struct report_entry *entry, const char *workload, FILE *file) {
    fputs("# series\tworkload\tmachine\n", file);
    table_write_field(entry ? entry->series_name : "", file);
    fputc('\t', file);
    table_write_field(workload ? workload : entry ? workload_name(entry) : "", file);
    fputc('\t', file);
    table_write_field(entry ? entry->cell->machine_name : "", file);
    fputc('\n', file);
}
