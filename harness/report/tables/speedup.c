/* The speed-up of each variant over the paper's V1, three ways. */
#include "cell/paper.h"
#include "report/notes.h"

#include <math.h>

struct row {
    const struct report_entry *entry, *baseline; /* the first of the baseline's series, or NULL */
    double published, reports_way, same_work;
};

#define BASELINE (&paper_versions[PAPER_BASELINE_RUNG])

static bool may_have_a_row(const struct report_entry *entry) {
    return cell_is_comparable(entry->cell) && !entry->is_claimed;
}

/* V1 in the paper's precision if the setting has it, and otherwise in any. */
static const struct report_entry *find_baseline(const struct report *report,
                                                const struct report_entry *first) {
    const struct report_entry *found = NULL;
    for (const struct report_entry *entry = first;
         entry < report->entries + report->count && entry->setting == first->setting; entry++) {
        if (entry->cell->rung != PAPER_BASELINE_RUNG || !may_have_a_row(entry))
            continue;
        if (strcmp(entry->params->precision, BASELINE->precision) == 0)
            return entry;
        found = found ? found : entry;
    }
    return found;
}

/* The entry of a series that is nearest to `batch`, or NULL. */
static const struct report_entry *nearest(const struct report *report,
                                          const struct report_entry *series, double batch) {
    const struct report_entry *best = NULL,
                              *end = series ? report_series_end(report, series) : NULL;
    for (const struct report_entry *entry = series; entry != end; entry++)
        if (may_have_a_row(entry) &&
            (!best || fabs(log(entry->batch / batch)) < fabs(log(best->batch / batch))))
            best = entry;
    return best;
}

static const struct report_entry *exactly(const struct report *report,
                                          const struct report_entry *series, double batch) {
    const struct report_entry *entry = nearest(report, series, batch);
    return entry && entry->batch == batch ? entry : NULL;
}

static struct row make_row(const struct report *report, const struct report_entry *entry,
                           const struct report_entry *baseline) {
    const struct paper_version *version = &paper_versions[entry->cell->rung];
    const struct report_entry *at_one = exactly(report, baseline, 1);
    const struct report_entry *alike = exactly(report, baseline, entry->batch);
    bool as_published =
        version->batch == entry->batch && !entry->params->options &&
        (!version->precision || strcmp(version->precision, entry->params->precision) == 0);
    return (struct row){entry, baseline, as_published ? version->speedup : NAN,
                        at_one ? at_one->total_s / entry->total_s : NAN,
                        alike ? alike->train_s.median / entry->train_s.median : NAN};
}

/* For each series: the batch size that the paper used for it, and the one nearest its usual 64.
 * Release with free(). */
static struct row *find_rows(const struct report *report, size_t *count) {
    struct row *rows = memory_zeroed(report->count, sizeof *rows);
    const struct report_entry *baseline = NULL;
    *count = 0;
    for (const struct report_entry *series = report->entries;
         series < report->entries + report->count; series = report_series_end(report, series)) {
        if (series == report->entries || series[-1].setting != series->setting)
            baseline = find_baseline(report, series);
        const struct report_entry *own =
            exactly(report, series, paper_versions[series->cell->rung].batch);
        const struct report_entry *usual = nearest(report, series, PAPER_USUAL_BATCH);
        if (own && own != usual)
            rows[(*count)++] = make_row(report, own, baseline);
        if (usual)
            rows[(*count)++] = make_row(report, usual, baseline);
    }
    return rows;
}

static void add_row(struct table *table, const struct row *row, bool starts_group) {
    const struct report_entry *entry = row->entry;
    report_add_row(table, entry, starts_group);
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
    const char *usual = BASELINE->precision, *other = NULL;
    bool incomplete = false;
    FOR_EACH (row, rows, count) {
        incomplete |= isnan(row->reports_way) || isnan(row->same_work);
        if (row->baseline && strcmp(row->baseline->params->precision, usual) != 0)
            other = row->baseline->params->precision;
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
                       BASELINE->variant);
}

static void fill(struct table *table, const struct report *report) {
    size_t count;
    g_autofree struct row *rows = find_rows(report, &count);
    FOR_EACH (row, rows, count)
        add_row(table, row, row > rows && row->entry->setting != row[-1].entry->setting);
    add_notes(table, rows, count);
}

const struct exhibit exhibit_speedup_table = {
    .title = "Speed-up over V1",
    .flags = EXHIBIT_MAIN | EXHIBIT_IN_SWEEP | EXHIBIT_IN_LONG_SWEEP,
    .columns = REPORT_NAME_COLUMNS "|>Published|>Report's way|>Same work|>Accuracy|>Total (s)|"
                                   ">Train (s)|>Spread|>n",
    .fill = fill,
    .close = notes_add_common,
};

static double or_zero(double ratio) {
    return isfinite(ratio) ? ratio : 0;
}

/* The first setting's rows. */
static bool write_chart(const struct report *report, FILE *file) {
    size_t count;
    g_autofree struct row *rows = find_rows(report, &count);
    notes_write_caption(count ? rows->entry : NULL, NULL, file);
    fputs("# series\tbatch\tpublished\treport's way\tsame work (0: not known)\n", file);
    for (size_t i = 0; i < count && rows[i].entry->setting == rows->entry->setting; i++) {
        table_write_field(rows[i].entry->series_name, file);
        fprintf(file, "\t%.0f\t%g\t%g\t%g\n", rows[i].entry->batch, or_zero(rows[i].published),
                or_zero(rows[i].reports_way), or_zero(rows[i].same_work));
    }
    return count > 0;
}

const struct exhibit exhibit_speedup_chart = {"Bars of each variant's speed-up over V1",
                                              EXHIBIT_ALWAYS, .write_data = write_chart};
