/* What the batch size buys in time and costs in accuracy. */
#include "cell/paper.h"
#include "report/notes.h"
#include "report/whiskers.h"

#include <math.h>

/* Two times closer than this, or than their spreads, are not called different. */
#define LEAST_DIFFERENCE 0.05

/* Stands in for a spread that is unknown. Single samples on a shared machine do differ this much.
 */
#define ASSUMED_SPREAD 0.25

struct series {
    const struct report_entry **entries;
    size_t count;
};

/* Its `ok` entries, but for further seeds, and for those whose epochs depend on a target. Release
 * `entries` with free(). */
static struct series series_at(const struct report *report, const struct report_entry *first) {
    const struct report_entry *end = report_series_end(report, first);
    struct series series = {memory_zeroed((size_t)(end - first), sizeof(struct report_entry *)), 0};
    for (const struct report_entry *entry = first; entry < end; entry++)
        if (cell_is_comparable(entry->cell) && entry->params->target_accuracy == 0 &&
            !entry->is_further_seed)
            series.entries[series.count++] = entry;
    return series;
}

/* The one that the paper studies if it has several batch sizes, and otherwise the longest. */
static struct series lead_series(const struct report *report) {
    struct series lead = {0};
    bool lead_is_published = false;
    for (const struct report_entry *first = report->entries;
         first < report->entries + report->count; first = report_series_end(report, first)) {
        struct series series = series_at(report, first);
        bool published = series.count > 1 && first->cell->rung == PAPER_STUDIED_RUNG;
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

static double spread_of(const struct report_entry *entry) {
    return isnan(entry->time.spread) ? ASSUMED_SPREAD : entry->time.spread;
}

static bool is_clearly_faster(const struct report_entry *a, const struct report_entry *b) {
    double margin = fmax(LEAST_DIFFERENCE, spread_of(a) + spread_of(b));
    return a->time.median * (1 + margin) < b->time.median;
}

static const char *trade_off(const struct series *series, const struct report_entry *entry) {
    const struct report_entry *best = entry, *better = NULL;
    bool fastest = true;
    for (size_t i = 0; i < series->count; i++) {
        const struct report_entry *other = series->entries[i];
        if (other->accuracy > best->accuracy)
            best = other;
        if (other->accuracy >= entry->accuracy && is_clearly_faster(other, entry) &&
            (!better || other->time.median < better->time.median))
            better = other;
        fastest &= other == entry || is_clearly_faster(entry, other);
    }
    if (series->count == 1)
        return "the only batch size run";
    if (better)
        return intern_format("batch %.0f is faster and no less accurate", better->batch);
    if (best == entry)
        return fastest ? "most accurate and fastest" : "most accurate";
    double points = 100 * (best->accuracy - entry->accuracy);
    if (!is_clearly_faster(entry, best))
        return intern_format("not clearly faster than batch %.0f, %.1f points lower", best->batch,
                             points);
    return intern_format("%s%.1f\u00d7 the speed of batch %.0f, %.1f points lower",
                         fastest ? "fastest: " : "", best->time.median / entry->time.median,
                         best->batch, points);
}

static void add_series(struct table *table, const struct series *series) {
    for (size_t i = 0; i < series->count; i++) {
        const struct report_entry *entry = series->entries[i];
        table_add_row(table, i == 0);
        table_add_text(table, "%s", entry->series_name);
        table_add_text(table, "%s", entry->setting_label);
        table_add_fixed(table, entry->batch, 0, "");
        table_add_digits(table, entry->time.median, 3, "");
        table_add_fixed(table, 100 * entry->accuracy, 2, "%");
        table_add_digits(table, entry->total_s, 3, "");
        table_add_digits(table, entry->time.median / entry->params->epochs, 3, "");
        notes_add_spread(table, entry);
        table_add_text(table, "%zu", entry->time.count);
        table_add_text(table, "%s", trade_off(series, entry));
    }
}

/* Every series that has several batch sizes, or all of them if none has. */
static void fill(struct table *table, const struct report *report) {
    struct series lead = lead_series(report);
    add_series(table, &lead);
    table->is_idle = lead.count < 2;
    for (const struct report_entry *first = report->entries;
         first < report->entries + report->count; first = report_series_end(report, first)) {
        struct series series = series_at(report, first);
        if (lead.count > 0 && first->series != lead.entries[0]->series &&
            (series.count > 1 || lead.count == 1))
            add_series(table, &series);
        free(series.entries);
    }
    free(lead.entries);
    table_add_note(table,
                   "Trade-off compares train time and accuracy within a variant. Times within "
                   "%.0f%%, or within their spreads (%.0f%% each if unknown), count as equal.",
                   100 * LEAST_DIFFERENCE, 100 * ASSUMED_SPREAD);
}

const struct exhibit exhibit_batch_table = {
    .title = "Time and test accuracy by batch size",
    .flags = EXHIBIT_MAIN | EXHIBIT_IN_SWEEP | EXHIBIT_IN_LONG_SWEEP | EXHIBIT_OPEN,
    .columns = "Variant|Workload|>Batch|>Train (s)|>Accuracy|>Total (s)|>Avg. epoch (s)|>Spread|>n|"
               "Trade-off",
    .fill = fill,
    .close = notes_add_common,
};

static bool write_figure(const struct report *report, FILE *file) {
    struct series lead = lead_series(report);
    notes_write_caption(lead.count ? lead.entries[0] : NULL, NULL, file);
    size_t drawn = 0;
    fputs("# batch\taccuracy (%)\ttotal (s)\tlow\thigh\ttrain (s)\tlow\thigh\n", file);
    for (size_t i = 0; i < lead.count; i++) {
        const struct report_entry *entry = lead.entries[i];
        if (!isfinite(entry->total_s + entry->time.median) || !(fabs(entry->accuracy) <= 1))
            continue;
        fprintf(file, "%.0f\t%g", entry->batch, 100 * entry->accuracy);
        whiskers_write(whiskers_of(entry->cell, measures[MEASURE_TOTAL_S].name), file);
        whiskers_write(whiskers_of(entry->cell, measures[MEASURE_TRAIN_S].name), file);
        fputc('\n', file);
        drawn++;
    }
    free(lead.entries);
    return drawn > 1;
}

const struct exhibit exhibit_batch_figure = {"Test accuracy and time by batch size",
                                             .write_data = write_figure};
