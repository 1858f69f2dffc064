/* The speed-up of each variant over the paper's V1, three ways, or over a named baseline. */
#include "cell/paper.h"
#include "report/notes.h"
#include "report/whiskers.h"

#include <math.h>

struct row {
    const struct report_entry *entry, *baseline; /* the first of the baseline's series, or NULL */
    double published;
    struct whiskers reports_way, same_work;
};

#define BASELINE (&paper_versions[PAPER_BASELINE_RUNG])

static bool may_have_a_row(const struct report_entry *entry) {
    return cell_is_comparable(entry->cell) && !entry->is_claimed;
}

static bool is_baseline(const struct report *report, const struct report_entry *entry) {
    return report->baseline ? entry->params->variant == report->baseline
                            : entry->cell->rung == PAPER_BASELINE_RUNG;
}

/* Default options count most, and then for V1 the paper's precision. */
static int fitness(const struct report *report, const struct report_entry *entry) {
    return 2 * !*cell_label_of(entry->cell, entry->params, AFFECTS_METHOD) +
           (!report->baseline && strcmp(entry->params->precision, BASELINE->precision) == 0);
}

static const struct report_entry *find_baseline(const struct report *report,
                                                const struct report_entry *first) {
    const struct report_entry *found = NULL;
    for (const struct report_entry *entry = first;
         entry < report->entries + report->count && entry->setting == first->setting; entry++)
        if (is_baseline(report, entry) && may_have_a_row(entry) &&
            (!found || fitness(report, entry) > fitness(report, found)))
            found = entry;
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

static struct whiskers speedup_over(const struct report_entry *base,
                                    const struct report_entry *entry, enum measure measure) {
    return base ? whiskers_of_ratio(base->cell, entry->cell, measures[measure].name)
                : (struct whiskers){.value = NAN};
}

static struct row make_row(const struct report *report, const struct report_entry *entry,
                           const struct report_entry *baseline) {
    const struct paper_version *version = &paper_versions[entry->cell->rung];
    const struct report_entry *at_one = report->baseline ? NULL : exactly(report, baseline, 1);
    bool as_published =
        !report->baseline && version->batch == entry->batch && !entry->params->options &&
        (!version->precision || strcmp(version->precision, entry->params->precision) == 0);
    return (struct row){
        entry, baseline, as_published ? version->speedup : NAN,
        speedup_over(at_one, entry, MEASURE_TOTAL_S),
        speedup_over(exactly(report, baseline, entry->batch), entry, MEASURE_TRAIN_S)};
}

/* For each series: the batch size that the paper used for it, and the one nearest its usual 64. If
 * the baseline ran neither, also the baseline's own. Release with free(). */
static struct row *find_rows(const struct report *report, size_t *count) {
    struct row *rows = memory_zeroed(report->count, sizeof *rows);
    const struct report_entry *baseline = NULL;
    *count = 0;
    for (const struct report_entry *series = report->entries, *end;
         series < report->entries + report->count; series = end) {
        end = report_series_end(report, series);
        if (series == report->entries || series[-1].setting != series->setting)
            baseline = find_baseline(report, series);
        const struct report_entry *own =
            exactly(report, series, paper_versions[series->cell->rung].batch);
        const struct report_entry *usual = nearest(report, series, PAPER_USUAL_BATCH);
        const struct report_entry *other = nearest(report, baseline, PAPER_USUAL_BATCH);
        bool is_matched = usual && exactly(report, baseline, usual->batch);
        for (const struct report_entry *entry = series; entry < end; entry++)
            if (entry == own || entry == usual ||
                (other && !is_matched && entry == exactly(report, series, other->batch)))
                rows[(*count)++] = make_row(report, entry, baseline);
    }
    return rows;
}

/* Whether it has a measured ratio, other than the baseline's over itself. */
static bool has_speedup(const struct row *row) {
    bool is_own = row->baseline && row->baseline->series == row->entry->series;
    return (isfinite(row->same_work.value) && !is_own) ||
           (isfinite(row->reports_way.value) && !(is_own && row->entry->batch == 1));
}

static void add_row(struct table *table, const struct row *row, bool starts_group) {
    const struct report_entry *entry = row->entry;
    report_add_row(table, entry, starts_group);
    table_add_fixed(table, row->published, 2, "\u00d7");
    table_add_digits(table, row->reports_way.value, 3, "\u00d7");
    table_add_digits(table, row->same_work.value, 3, "\u00d7");
    table_add_fixed(table, 100 * entry->accuracy, 2, "%");
    table_add_digits(table, entry->total_s, 3, "");
    table_add_digits(table, entry->time.median, 3, "");
    notes_add_spread(table, entry);
    table_add_text(table, "%zu", entry->time.count);
}

/* "V1 (fp64)", or else whatever stood in its place. */
static const char *name_baselines(const struct report *report, const struct row *rows,
                                  size_t count) {
    g_autoptr(GHashTable) named = intern_table();
    const char *names = "";
    FOR_EACH (row, rows, count) {
        const struct report_entry *base = row->baseline;
        if (!base || !g_hash_table_add(named, (void *)base->series_name))
            continue;
        bool is_plain =
            !report->baseline && base->name == intern_join(BASELINE->name, " ", BASELINE->variant);
        names = intern_join(names, " or ",
                            intern_format("%s (%s)", is_plain ? BASELINE->name : base->name,
                                          base->params->precision));
    }
    return names;
}

static void add_notes(struct table *table, const struct row *rows, size_t count,
                      const char *baseline) {
    size_t published = 0, reports_way = 0, same_work = 0;
    FOR_EACH (row, rows, count) {
        published += isnan(row->published) ? 0 : 1;
        reports_way += isnan(row->reports_way.value) ? 0 : 1;
        same_work += isnan(row->same_work.value) ? 0 : 1;
    }
    if (published)
        table_add_note(table, "Published: the report's own figure, from its hardware and programs, "
                              "for 3 epochs of MNIST.");
    if (reports_way)
        table_add_note(table,
                       "Report's way: the total time of %s at batch 1 over this row's total "
                       "time. The two train differently unless the batch is 1.",
                       baseline);
    if (same_work)
        table_add_note(table,
                       "Same work: the train time of %s at this row's batch size over this "
                       "row's train time.",
                       baseline);
    if (!*baseline)
        table_add_note(table, "No baseline ran. `report --baseline VARIANT` names one.");
    else if ((reports_way && reports_way < count) || (same_work && same_work < count))
        table_add_note(
            table, "A dash means that the baseline has no time for that workload and batch size.");
}

static const char *title_of(const struct report *report) {
    return intern_format("Speed-up over %s", report->baseline ? report->baseline : BASELINE->name);
}

static void fill(struct table *table, const struct report *report) {
    size_t count;
    g_autofree struct row *rows = find_rows(report, &count);
    table->title = title_of(report);
    table->is_idle = true;
    FOR_EACH (row, rows, count) {
        add_row(table, row, row > rows && row->entry->setting != row[-1].entry->setting);
        table->is_idle &= !has_speedup(row);
    }
    add_notes(table, rows, count, name_baselines(report, rows, count));
}

const struct exhibit exhibit_speedup_table = {
    .flags = EXHIBIT_MAIN | EXHIBIT_IN_SWEEP | EXHIBIT_IN_LONG_SWEEP | EXHIBIT_OPEN,
    .columns = REPORT_NAME_COLUMNS "|>Published|>Report's way|>Same work|>Accuracy|>Total (s)|"
                                   ">Train (s)|>Spread|>n",
    .fill = fill,
    .close = notes_add_common,
};

/* The first setting that has a speed-up. The caption's series is the baseline. */
static bool write_chart(const struct report *report, FILE *file) {
    size_t count;
    g_autofree struct row *rows = find_rows(report, &count);
    const struct row *first = rows;
    while (first < rows + count && !has_speedup(first))
        first++;
    if (first == rows + count)
        return false;
    struct report_entry named = *first->entry;
    named.series_name = report->baseline ? report->baseline : BASELINE->name;
    notes_write_caption(&named, NULL, file);
    fputs("# series\tbatch\tthen value (0: not known), low and high: published, report's way, same "
          "work\n",
          file);
    FOR_EACH (row, rows, count) {
        if (row->entry->setting != named.setting ||
            isnan(fmax(row->published, fmax(row->reports_way.value, row->same_work.value))))
            continue;
        table_write_field(row->entry->series_name, file);
        fprintf(file, "\t%.0f", row->entry->batch);
        whiskers_write((struct whiskers){row->published, row->published, .high = row->published},
                       file);
        whiskers_write(row->reports_way, file);
        whiskers_write(row->same_work, file);
        fputc('\n', file);
    }
    return true;
}

const struct exhibit exhibit_speedup_chart = {"Bars of each variant's speed-up over the baseline",
                                              .write_data = write_chart};
