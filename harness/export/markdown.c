/* One table, with a row for each cell. */
#include "report/markdown.h"
#include "export/export.h"
#include "results/cell.h"
#include "results/result.h"

#include <stdlib.h>

static void add_row(struct table *table, const json_t *result, const json_t *cell) {
    const json_t *timed = cell_is_timed(cell) ? cell : NULL;
    struct summary train_s = cell_summary(timed, "train_s");
    char *label = cell_label(cell, result_datasets(result));
    table_add_row(table, false);
    table_add_text(table, "%s", label);
    table_add_text(table, "%s", cell_status(cell));
    table_add_digits(table, train_s.median, 4, "");
    table_add_fixed(table, 100 * train_s.spread, 1, "%");
    table_add_digits(table, cell_summary(timed, "total_s").median, 4, "");
    table_add_fixed(table, 100 * json_get_number(timed, "test_accuracy"), 2, "%");
    table_add_text(table, "%zu", json_array_size(cell_samples(cell)));
    table_add_text(table, "%s", json_get_text(cell, "reason", ""));
    free(label);
}

void export_markdown(const json_t *result, FILE *file) {
    struct table table = table_create(NULL);
    char *machine = result_machine_name(result, NULL);
    size_t i;
    json_t *cell;
    table_add_columns(&table, "Cell|Status|>Train (s)|>Spread|>Total (s)|>Accuracy|>n|Reason");
    json_array_foreach (result_cells(result), i, cell)
        add_row(&table, result, cell);
    table_drop_empty_columns(&table);
    table_add_note(&table, "Times are medians over n fresh processes. Spread is the longer arm of "
                           "the 95%% interval of the median train time.");
    table_add_note(&table, "Measured on %s, %s, commit %s.", machine,
                   json_get_text(result, "started", "undated"), result_commit(result));
    markdown_write_table(&table, file);
    table_free(&table);
    free(machine);
}
