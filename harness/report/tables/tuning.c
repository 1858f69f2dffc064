/* What tuning gained: each cell with `tuned` against the same cell without. */
#include "report/notes.h"

#include <math.h>

static void add_gain(struct table *table, const struct report_entry *before,
                     const struct report_entry *after) {
    table_add_ratio(table, before && after ? cell_ratio(before->cell, after->cell, MEASURE_TRAIN_S)
                                           : (struct summary){.median = NAN, .low = NAN});
}

static const struct report_entry *
tuned_as(const struct report *report, const struct report_entry *entry, enum tuned_values tuned) {
    struct cell_params params = *entry->params;
    params.tuned = tuned;
    return report_find(report, entry, params);
}

static void fill(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->count) {
        const struct report_entry *base = tuned_as(report, entry, TUNED_NO);
        const struct report_entry *tiled = tuned_as(report, entry, TUNED_TILING);
        const struct setting *values = entry->cell->tuned_values;
        if (!base || tuned_as(report, entry, TUNED_YES) != entry)
            continue;
        report_add_row(table, base, false);
        table_add_digits(table, base->time.median, 3, "");
        table_add_digits(table, entry->time.median, 3, "");
        add_gain(table, base, tiled);
        add_gain(table, tiled, entry);
        add_gain(table, base, entry);
        table_add_text(table, "%s", values ? settings_label(values) : "the defaults");
    }
    table_add_note(
        table, "Tiling is the speed-up from tuned=no to tuned=tiling, and ordering from there "
               "to tuned=yes, each with its 95%% interval. The search had none of these samples.");
}

static bool shows_change(const struct report_entry *entry, const char *name) {
    return entry->params->tuned && strcmp(name, "tuned") == 0;
}

const struct exhibit exhibit_tuning_table = {
    .title = "The gain from tuning",
    .flags = EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|>Default (s)|>Tuned (s)|>Tiling|>Ordering|>In all|Values",
    .fill = fill,
    .close = notes_add_origins,
    .shows_change = shows_change,
};
