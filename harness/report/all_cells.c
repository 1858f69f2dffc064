#include "report/all_cells.h"

#include "report/notes.h"

static void add_row(struct table *table, const struct view_entry *entry) {
    view_add_named_row(table, entry, false);
    table_add_digits(table, entry->train_s.median, 3, "");
    table_add_digits(table, entry->step_us, 3, "");
    notes_add_spread(table, entry);
    table_add_text(table, "%zu", entry->train_s.count);
    table_add_digits(table, cell_summary(entry->cell, "setup_s").median, 3, "");
    table_add_digits(table, entry->total_s, 3, "");
    table_add_fixed(table, 100 * entry->accuracy, 2, "%");
    table_add_fixed(table, json_get_number(entry->cell, "test_loss"), 6, "");
    table_add_text(table, "%s",
                   cell_is(entry->cell, STATUS_DEPARTS)
                       ? json_get_text(entry->cell, "reason", "it gives no reason")
                       : "");
}

struct table all_cells_table(const struct view *view) {
    struct table table = table_create("All timed cells");
    view_add_name_columns(&table);
    table_add_columns(&table, ">Train (s)|>Step (\u00b5s)|>Spread|>n|>Setup (s)|>Total "
                              "(s)|>Accuracy|>Test loss|Departs from the workload");
    for (size_t i = 0; i < view->count; i++)
        add_row(&table, &view->entries[i]);
    table_drop_empty_columns(&table);
    notes_add_common(&table, view);
    return table;
}

struct table all_cells_untimed_table(const struct view *view) {
    struct table table = table_create("Cells that have no time");
    view_add_name_columns(&table);
    table_add_columns(&table, "Status");
    for (size_t i = 0; i < view->untimed_count; i++) {
        view_add_named_row(&table, &view->untimed[i], false);
        table_add_text(&table, "%s", cell_status(view->untimed[i].cell));
    }
    table_drop_empty_columns(&table);
    notes_add_omissions(&table, view, true);
    return table;
}
