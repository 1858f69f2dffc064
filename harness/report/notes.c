#include "report/notes.h"

#include "report/traits.h"

#include <math.h>

#define DISTURBED_MARK "\u2020"

const char *notes_problem_name(const struct report_entry *entry) {
    return traits_describe_workload(traits_of_keys(entry->traits, AFFECTS_PROBLEM));
}

static const char *workload_name(const struct report_entry *entry) {
    return traits_describe_workload(traits_of_keys(entry->traits, AFFECTS_SETTING));
}

static bool has_mark(const struct table *table) {
    for (long row = 0; row < (long)table_row_count(table); row++)
        for (size_t column = 0; column < table->columns->len; column++)
            if (g_str_has_prefix(table_text_at(table, row, column), DISTURBED_MARK))
                return true;
    return false;
}

void notes_add_spread(struct table *table, const struct report_entry *entry) {
    const char *mark = entry->is_disturbed ? DISTURBED_MARK " " : "";
    if (isfinite(entry->time.spread))
        table_add_text(table, "%s\u00b1%.1f%%", mark, 100 * entry->time.spread);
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

static void explain_times(struct table *table, const struct report *report) {
    if (report->timed_count == 0)
        table_add_note(table, "No cell has a time that was checked.");
    else
        table_add_note(table,
                       "Times are medians over n fresh processes. Spread is the 95%% interval "
                       "of the median time, which takes %d samples to know.",
                       STATISTICS_LEAST_FOR_INTERVAL);
    if (has_mark(table))
        table_add_note(table, DISTURBED_MARK " The GPU was throttled, changed its clock or was "
                                             "shared during a sample.");
}

void notes_add_common(struct table *table, const struct report *report) {
    explain_times(table, report);
    notes_add_origins(table, report);
}

void notes_add_for_inference(struct table *table, const struct report *report) {
    explain_times(table, report);
    notes_add_origins_of(table, report, AFFECTS_DATA | AFFECTS_SIZE | AFFECTS_SEED);
}

void notes_add_origins(struct table *table, const struct report *report) {
    notes_add_origins_of(table, report, AFFECTS_SETTING);
}

void notes_add_origins_of(struct table *table, const struct report *report, unsigned affects) {
    if (report->count == 0) /* nothing was trained */
        affects &= ~(unsigned)(AFFECTS_LENGTH | AFFECTS_RATE);
    const char *usual = traits_describe_workload(traits_of_keys(report->usual, affects));
    bool has_others = false;
    FOR_EACH (entry, report->entries, report->timed_count)
        has_others |= *report_workload_label(report, entry, affects) != '\0';
    if (report->timed_count > 0 && *usual)
        table_add_note(table, "Workload%s: %s.", has_others ? ", except as a row says" : "", usual);
    for (const struct result *result = report->results; result; result = result->next)
        add_origin(table, report, result);
    if (report->replaced > 0)
        table_add_note(
            table, "Where results have the same cell and build, the newest that ran it is shown.");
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
        memory_zeroed(report->timed_count + report->untimed_count, sizeof *items);
    g_autoptr(GHashTable) numbers = intern_table();
    g_autoptr(GHashTable) variants_named = intern_table();
    struct omissions all = {items, numbers, variants_named};
    FOR_EACH (entry, report->untimed, report->untimed_count)
        if (with_skipped || entry->cell->status != CELL_SKIPPED)
            omit(&all, entry->cell, intern_format("as %s", entry->cell->status_name),
                 entry->cell->reason ? entry->cell->reason : "");
    FOR_EACH (entry, report->entries, report->timed_count)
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
