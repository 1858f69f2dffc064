/* A row for every cell with task = infer. */
#include "report/notes.h"

static void fill(struct table *table, const struct report *report) {
    const struct report_entry *first = report->entries + report->count;
    FOR_EACH (entry, first, report->timed_count - report->count) {
        const struct cell *cell = entry->cell;
        table_add_row(table, entry > first && entry[-1].series != entry->series);
        table_add_text(table, "%s", entry->name);
        table_add_text(table, "%s", report_label(report, entry, AFFECTS_SETTING & ~AFFECTS_TASK));
        table_add_text(table, "%s", params_text(entry->params, keys_find("input")));
        table_add_text(table, "%s", entry->params->precision);
        table_add_fixed(table, entry->batch, 0, "");
        table_add_digits(table, 1e6 * entry->time.median, 3, "");
        notes_add_spread(table, entry);
        table_add_digits(table, 1e6 * cell_median(cell, MEASURE_LATENCY_P99_S), 3, "");
        table_add_digits(table, cell_median(cell, MEASURE_IMAGES_PER_S) / 1e6, 3, "");
        table_add_text(table, "%zu", entry->time.count);
        table_add_any_figure(table, entry->time.median / cell->floor.seconds);
        if (cell->status == CELL_DEPARTS)
            table_add_text(table, "%s", cell->reason ? cell->reason : "it gives no reason");
    }
    table_add_note(table, "Latency is that of the median request, until its answers are in host "
                          "memory, and 99%% that of the 99th percentile.");
}

const struct exhibit exhibit_latency_table = {
    .title = "Inference",
    .flags = EXHIBIT_PRINTED,
    .columns = "Variant|Workload|Input|Precision|>Batch|>Latency (\u00b5s)|>Spread|>99% (\u00b5s)|"
               ">M images/s|>n|>\u00d7 floor|Departs from the workload",
    .fill = fill,
    .close = notes_add_for_inference,
};
