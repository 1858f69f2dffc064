#include "report/batch_sizes.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/notes.h"
#include "results/published.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two times closer than this, or than their spreads, are not called different. */
#define LEAST_DIFFERENCE 0.05

/* Stands in for a spread that is unknown. Single samples on a shared machine do differ this much.
 */
#define ASSUMED_SPREAD 0.25

struct series {
    const struct view_entry **entries;
    size_t count;
};

/* Its `ok` entries, but for further seeds, and for those whose epochs depend on a target. Release
 * `entries` with free(). */
static struct series series_at(const struct view *view, const struct view_entry *first) {
    const struct view_entry *end = view_series_end(view, first);
    struct series series = {memory_zeroed((size_t)(end - first), sizeof(struct view_entry *)), 0};
    for (const struct view_entry *entry = first; entry < end; entry++)
        if (cell_is(entry->cell, STATUS_OK) && cell_target(entry->cell) == 0 &&
            !entry->is_further_seed)
            series.entries[series.count++] = entry;
    return series;
}

static struct series lead_series(const struct view *view) {
    struct series lead = {0};
    bool lead_is_published = false;
    for (const struct view_entry *first = view->entries; first < view->entries + view->count;
         first = view_series_end(view, first)) {
        struct series series = series_at(view, first);
        bool published =
            series.count > 1 && strcmp(cell_variant(first->cell), PUBLISHED_BATCH_STUDY) == 0;
        if (!lead_is_published && (published || series.count > lead.count)) {
            free(lead.entries);
            lead = series;
            lead_is_published = published;
        } else {
            free(series.entries);
        }
    }
    return lead;
}

static double spread_of(const struct view_entry *entry) {
    return isnan(entry->train_s.spread) ? ASSUMED_SPREAD : entry->train_s.spread;
}

static bool is_clearly_faster(const struct view_entry *a, const struct view_entry *b) {
    double margin = fmax(LEAST_DIFFERENCE, spread_of(a) + spread_of(b));
    return a->train_s.median * (1 + margin) < b->train_s.median;
}

static char *trade_off(const struct series *series, const struct view_entry *entry) {
    const struct view_entry *best = entry, *better = NULL;
    bool fastest = true;
    for (size_t i = 0; i < series->count; i++) {
        const struct view_entry *other = series->entries[i];
        if (other->accuracy > best->accuracy)
            best = other;
        if (other->accuracy >= entry->accuracy && is_clearly_faster(other, entry) &&
            (!better || other->train_s.median < better->train_s.median))
            better = other;
        fastest &= other == entry || is_clearly_faster(entry, other);
    }
    if (series->count == 1)
        return text_copy("the only batch size run");
    if (better)
        return text_format("batch %.0f is faster and no less accurate", better->batch);
    if (best == entry)
        return text_copy(fastest ? "most accurate and fastest" : "most accurate");
    double points = 100 * (best->accuracy - entry->accuracy);
    if (!is_clearly_faster(entry, best))
        return text_format("not clearly faster than batch %.0f, %.1f points lower", best->batch,
                           points);
    return text_format("%s%.1f\u00d7 the speed of batch %.0f, %.1f points lower",
                       fastest ? "fastest: " : "", best->train_s.median / entry->train_s.median,
                       best->batch, points);
}

static void add_series(struct table *table, const struct series *series) {
    for (size_t i = 0; i < series->count; i++) {
        const struct view_entry *entry = series->entries[i];
        char *name = view_series_name(entry), *note = trade_off(series, entry);
        table_add_row(table, i == 0);
        table_add_text(table, "%s", name);
        table_add_text(table, "%s", entry->setting_label);
        table_add_fixed(table, entry->batch, 0, "");
        table_add_digits(table, entry->train_s.median, 3, "");
        table_add_fixed(table, 100 * entry->accuracy, 2, "%");
        table_add_digits(table, entry->total_s, 3, "");
        table_add_digits(
            table, entry->train_s.median / json_get_number(cell_params(entry->cell), "epochs"), 3,
            "");
        notes_add_spread(table, entry);
        table_add_text(table, "%zu", entry->train_s.count);
        table_add_text(table, "%s", note);
        free(name);
        free(note);
    }
}

struct table batch_sizes_table(const struct view *view) {
    struct table table = table_create("Time and test accuracy by batch size");
    table_add_columns(&table, "Variant|Workload|>Batch|>Train (s)|>Accuracy|>Total (s)|>Avg. epoch "
                              "(s)|>Spread|>n|Trade-off");
    struct series lead = lead_series(view);
    add_series(&table, &lead);
    for (const struct view_entry *first = view->entries; first < view->entries + view->count;
         first = view_series_end(view, first)) {
        struct series series = series_at(view, first);
        if (lead.count > 0 && first->series != lead.entries[0]->series &&
            (series.count > 1 || lead.count == 1))
            add_series(&table, &series);
        free(series.entries);
    }
    free(lead.entries);
    table_drop_empty_columns(&table);
    table_add_note(&table,
                   "Trade-off compares train time and accuracy within a variant. Times within "
                   "%.0f%%, or within their spreads (%.0f%% each if unknown), count as equal.",
                   100 * LEAST_DIFFERENCE, 100 * ASSUMED_SPREAD);
    notes_add_common(&table, view);
    return table;
}

bool batch_sizes_write_figure_data(const struct view *view, FILE *file) {
    struct series lead = lead_series(view);
    notes_write_caption(lead.count ? lead.entries[0] : NULL, file);
    fputs("# batch\taccuracy (%)\ttotal (s)\ttrain (s)\n", file);
    for (size_t i = 0; i < lead.count; i++) {
        const struct view_entry *entry = lead.entries[i];
        if (isfinite(entry->accuracy + entry->total_s + entry->train_s.median))
            fprintf(file, "%.0f\t%g\t%g\t%g\n", entry->batch, 100 * entry->accuracy, entry->total_s,
                    entry->train_s.median);
    }
    free(lead.entries);
    return lead.count > 0;
}
