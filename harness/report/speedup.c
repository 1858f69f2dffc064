#include "report/speedup.h"

#include "base/memory.h"
#include "report/notes.h"
#include "results/published.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct row {
    const struct view_entry *entry, *baseline; /* the first of the baseline's series, or NULL */
    double published, reports_way, same_work;
};

static bool is_ok(const struct view_entry *entry) {
    return cell_is(entry->cell, STATUS_OK);
}

/* V1 in the report's precision if the setting has it, and otherwise in any. */
static const struct view_entry *find_baseline(const struct view *view,
                                              const struct view_entry *first) {
    const char *precision = published_for_variant(PUBLISHED_BASELINE)->precision;
    const struct view_entry *found = NULL;
    for (const struct view_entry *entry = first;
         entry < view->entries + view->count && entry->setting == first->setting;
         entry = view_series_end(view, entry)) {
        if (strcmp(cell_variant(entry->cell), PUBLISHED_BASELINE) != 0 || entry->is_experiment)
            continue;
        if (strcmp(cell_precision(entry->cell), precision) == 0)
            return entry;
        found = found ? found : entry;
    }
    return found;
}

/* The `ok` entry of a series that is nearest to `batch`, or NULL. */
static const struct view_entry *nearest(const struct view *view, const struct view_entry *series,
                                        double batch) {
    const struct view_entry *best = NULL, *end = series ? view_series_end(view, series) : NULL;
    for (const struct view_entry *entry = series; entry != end; entry++)
        if (is_ok(entry) &&
            (!best || fabs(log(entry->batch / batch)) < fabs(log(best->batch / batch))))
            best = entry;
    return best;
}

static const struct view_entry *exactly(const struct view *view, const struct view_entry *series,
                                        double batch) {
    const struct view_entry *entry = nearest(view, series, batch);
    return entry && entry->batch == batch ? entry : NULL;
}

static struct row make_row(const struct view *view, const struct view_entry *entry,
                           const struct view_entry *baseline) {
    const struct published_version *version = published_for_variant(cell_variant(entry->cell));
    const struct view_entry *at_one = exactly(view, baseline, 1);
    const struct view_entry *alike = exactly(view, baseline, entry->batch);
    bool as_published =
        version && version->batch == entry->batch &&
        (!version->precision || strcmp(version->precision, cell_precision(entry->cell)) == 0);
    return (struct row){entry, baseline, as_published ? version->speedup : NAN,
                        at_one ? at_one->total_s / entry->total_s : NAN,
                        alike ? alike->train_s.median / entry->train_s.median : NAN};
}

/* For each series: the batch size that the report used for it, and the one nearest its usual 64.
 * Release with free(). */
static struct row *find_rows(const struct view *view, size_t *count) {
    struct row *rows = memory_zeroed(view->count, sizeof *rows);
    const struct view_entry *baseline = NULL;
    *count = 0;
    for (const struct view_entry *series = view->entries; series < view->entries + view->count;
         series = view_series_end(view, series)) {
        if (series == view->entries || series[-1].setting != series->setting)
            baseline = find_baseline(view, series);
        if (series->is_experiment)
            continue;
        const struct published_version *version = published_for_variant(cell_variant(series->cell));
        const struct view_entry *own = version ? exactly(view, series, version->batch) : NULL;
        const struct view_entry *usual = nearest(view, series, PUBLISHED_USUAL_BATCH);
        if (own && own != usual)
            rows[(*count)++] = make_row(view, own, baseline);
        if (usual)
            rows[(*count)++] = make_row(view, usual, baseline);
    }
    return rows;
}

static void add_row(struct table *table, const struct row *row, bool starts_group) {
    const struct view_entry *entry = row->entry;
    view_add_named_row(table, entry, starts_group);
    table_add_fixed(table, row->published, 2, "\u00d7");
    table_add_digits(table, row->reports_way, 3, "\u00d7");
    table_add_digits(table, row->same_work, 3, "\u00d7");
    table_add_fixed(table, 100 * entry->accuracy, 2, "%");
    table_add_digits(table, entry->total_s, 3, "");
    table_add_digits(table, entry->train_s.median, 3, "");
    notes_add_spread(table, entry);
    table_add_text(table, "%zu", entry->train_s.count);
}

static void add_notes(struct table *table, const struct row *rows, size_t count) {
    const char *usual = published_for_variant(PUBLISHED_BASELINE)->precision, *other = NULL;
    bool incomplete = false;
    for (const struct row *row = rows; row < rows + count; row++) {
        incomplete |= isnan(row->reports_way) || isnan(row->same_work);
        if (row->baseline && strcmp(cell_precision(row->baseline->cell), usual) != 0)
            other = cell_precision(row->baseline->cell);
    }
    table_add_note(table, "Published: the report's own figure, from its hardware and programs, for "
                          "3 epochs of MNIST.");
    table_add_note(table,
                   "Report's way: the total time of V1 (%s) at batch 1 over this row's total "
                   "time. The two train differently unless the batch is 1.",
                   usual);
    table_add_note(table,
                   "Same work: the train time of V1 (%s) at this row's batch size over this "
                   "row's train time.",
                   usual);
    if (other)
        table_add_note(table, "Where V1 was not run in %s, its %s stands in.", usual, other);
    if (incomplete)
        table_add_note(table,
                       "A dash under those two means that %s was not run at the batch size "
                       "needed.",
                       PUBLISHED_BASELINE);
}

struct table speedup_table(const struct view *view) {
    struct table table = table_create("Speed-up over V1");
    view_add_name_columns(&table);
    table_add_columns(
        &table, ">Published|>Report's way|>Same work|>Accuracy|>Total (s)|>Train (s)|>Spread|>n");
    size_t count;
    struct row *rows = find_rows(view, &count);
    for (size_t i = 0; i < count; i++)
        add_row(&table, &rows[i], i > 0 && rows[i].entry->setting != rows[i - 1].entry->setting);
    table_drop_empty_columns(&table);
    add_notes(&table, rows, count);
    notes_add_common(&table, view);
    free(rows);
    return table;
}

static double or_zero(double ratio) {
    return isfinite(ratio) ? ratio : 0;
}

bool speedup_write_chart_data(const struct view *view, FILE *file) {
    size_t count;
    struct row *rows = find_rows(view, &count);
    notes_write_caption(count ? rows->entry : NULL, file);
    fputs("# series\tbatch\tpublished\treport's way\tsame work (0: not known)\n", file);
    for (size_t i = 0; i < count && rows[i].entry->setting == rows->entry->setting; i++) {
        char *name = view_series_name(rows[i].entry);
        table_write_field(name, file);
        fprintf(file, "\t%.0f\t%g\t%g\t%g\n", rows[i].entry->batch, or_zero(rows[i].published),
                or_zero(rows[i].reports_way), or_zero(rows[i].same_work));
        free(name);
    }
    free(rows);
    return count > 0;
}
