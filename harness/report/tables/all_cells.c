/* A row for every timed cell, and one for every other. */
#include "report/notes.h"

static void fill_timed(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->count) {
        const struct cell *cell = entry->cell;
        report_add_row(table, entry, false);
        table_add_digits(table, entry->time.median, 3, "");
        table_add_digits(table, entry->step_us, 3, "");
        notes_add_spread(table, entry);
        table_add_text(table, "%zu", entry->time.count);
        table_add_digits(table, cell_median(cell, MEASURE_SETUP_S), 3, "");
        table_add_digits(table, entry->total_s, 3, "");
        table_add_fixed(table, 100 * entry->accuracy, 2, "%");
        table_add_fixed(table, cell->test_loss, 6, "");
        if (cell->status == CELL_DEPARTS)
            table_add_text(table, "%s", cell->reason ? cell->reason : "it gives no reason");
    }
}

const struct exhibit exhibit_cell_table = {
    .title = "All timed cells",
    .flags = EXHIBIT_MAIN | EXHIBIT_FOLDED,
    .columns = REPORT_NAME_COLUMNS "|>Train (s)|>Step (\u00b5s)|>Spread|>n|>Setup (s)|>Total (s)|"
                                   ">Accuracy|>Test loss|Departs from the workload",
    .fill = fill_timed,
    .close = notes_add_common,
};

static void fill_untimed(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->untimed, report->untimed_count) {
        report_add_row(table, entry, false);
        table_add_text(table, "%s", entry->cell->status_name);
    }
    notes_add_omissions(table, report, true);
}

const struct exhibit exhibit_untimed_table = {
    .title = "Cells that have no time",
    .columns = REPORT_NAME_COLUMNS "|Status",
    .fill = fill_untimed,
};
