/* Each variant that ran in several precisions, or that departs from the workload. */
#include "cell/precision.h"
#include "report/notes.h"

#include <math.h>

struct row {
    const struct report_entry *entry;
    size_t workload, group; /* a group is one variant on one workload */
    uint32_t precision;     /* the most precise is least */
    bool departs;
};

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    ORDER_BY(a->group, b->group);
    ORDER_BY(a->departs, b->departs);
    ORDER_BY(a->precision, b->precision);
    ORDER_BY(a->entry, b->entry);
    return 0;
}

/* Cells with options would fill the table, unless those are what makes them depart. */
static size_t find_rows(const struct report *report, struct row *rows) {
    g_autoptr(GHashTable) workloads = intern_table();
    g_autoptr(GHashTable) groups = intern_table();
    size_t count = 0;
    FOR_EACH (entry, report->entries, report->count) {
        const struct cell *cell = entry->cell;
        struct row row = {
            .entry = entry,
            .workload = intern_number(workloads, cell_group(cell, AFFECTS_WORKLOAD)),
            .group = intern_number(groups, cell_group(cell, AFFECTS_WORKLOAD | AFFECTS_VARIANT)),
            .precision = precision_named(cell->params.precision) - 1,
            .departs = cell->status == CELL_DEPARTS,
        };
        if ((row.departs || !*cell_label_of(cell, entry->params, AFFECTS_METHOD)) &&
            !entry->is_claimed)
            rows[count++] = row;
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    return count;
}

static void add_row(struct table *table, const struct row *row, const struct row *first,
                    const struct row *most_precise) {
    const struct report_entry *entry = row->entry;
    double error = cell_median(entry->cell, MEASURE_CHECK_ERROR);
    report_add_row(table, entry, row == first);
    table_add_digits(table, entry->step_us, 3, "");
    notes_add_spread(table, entry);
    table_add_digits(table, row->departs ? NAN : first->entry->step_us / entry->step_us, 3,
                     "\u00d7");
    table_add_fixed(table, 100 * entry->accuracy, 2, "%");
    double points = most_precise ? 100 * (entry->accuracy - most_precise->entry->accuracy) : NAN;
    if (most_precise && isfinite(points))
        table_add_text(table, "%+.2f on %s", fabs(points) < 0.005 ? 0 : points,
                       most_precise->entry->params->precision);
    else
        table_add_fixed(table, NAN, 0, "");
    table_add_fixed(table, entry->cell->test_loss, 6, "");
    table_add_text(table, "%s", isfinite(error) ? intern_format("%.0e", error) : "");
    if (row->departs)
        table_add_text(table, "%s", entry->cell->reason ? entry->cell->reason : "yes");
}

static void fill(struct table *table, const struct report *report) {
    g_autofree struct row *rows = memory_zeroed(report->count, sizeof *rows);
    g_autofree const struct row **most_precise = memory_zeroed(report->count, sizeof(struct row *));
    const struct row *end = rows + find_rows(report, rows);
    for (const struct row *row = rows; row < end; row++) {
        const struct row **best = &most_precise[row->workload];
        if (!row->departs && (!*best || row->precision < (*best)->precision))
            *best = row;
    }
    for (const struct row *row = rows, *first = rows; row < end; row++) {
        first = row->group == first->group ? first : row;
        if (row->departs || row > first || (row + 1 < end && row[1].group == row->group))
            add_row(table, row, first, most_precise[row->workload]);
    }
    table_add_note(table, "Speed is over the variant's most precise row. Points are of accuracy, "
                          "against the most precise cell of any variant. Update error is that of "
                          "the check before the clock.");
}

const struct exhibit exhibit_precision_table = {
    .title = "Time and accuracy by precision",
    .columns = REPORT_NAME_COLUMNS "|>Step (\u00b5s)|>Spread|>Speed|>Accuracy|>Points|>Test loss|"
                                   ">Update error|Departs from the workload",
    .fill = fill,
    .close = notes_add_common,
};
