/* One table, with a row for each cell, and under it one for each of its models. */
#include "report/formats/export.h"
#include "report/formats/markdown.h"

#include <math.h>

static void add_row(struct table *table, const struct cell *cell) {
    const struct cell *timed = cell_is_timed(cell) ? cell : &(struct cell){.test_accuracy = NAN};
    struct summary time = cell_summary(timed, cell_time(cell));
    table_add_row(table, false);
    table_add_text(table, "%s", cell->label);
    table_add_text(table, "%s", cell->status_name);
    table_add_digits(table, cell_median(timed, MEASURE_TRAIN_S), 4, "");
    table_add_any_figure(table, 1e6 * cell_median(timed, MEASURE_LATENCY_S));
    table_add_any_figure(table, 1e6 * cell_median(timed, MEASURE_LATENCY_P99_S));
    table_add_any_figure(table, cell_median(timed, MEASURE_IMAGES_PER_S));
    table_add_fixed(table, 100 * time.spread, 1, "%");
    table_add_digits(table, cell_median(timed, MEASURE_TOTAL_S), 4, "");
    table_add_fixed(table, 100 * timed->test_accuracy, 2, "%");
    table_add_text(table, "%zu", cell->sample_count);
    table_add_text(table, "%s", cell->reason ? cell->reason : "");
    FOR_EACH (model, cell->models, cell->status == CELL_PENDING ? 0 : cell->model_count) {
        table_add_row(table, false);
        table_add_text(table, "model with learning_rate=%.7g seed=%ju", model->learning_rate,
                       (uintmax_t)model->seed);
        table_add_text(table, "%s", model->status_name);
        for (int column = 0; column < 6; column++)
            table_add_text(table, "%s", "");
        table_add_fixed(table, 100 * model->test_accuracy, 2, "%");
    }
}

void export_markdown(const struct result *result, FILE *file) {
    AUTO(table_free) struct table table = table_create(NULL);
    table_add_columns(&table, "Cell|Status|>Train (s)|>Latency (\u00b5s)|>99% (\u00b5s)|>Images/s|"
                              ">Spread|>Total (s)|>Accuracy|>n|Reason");
    FOR_EACH (cell, result->cells, result->count)
        add_row(&table, cell);
    table_drop_empty_columns(&table);
    table_add_note(&table, "Times are medians over n fresh processes. Spread is the longer arm of "
                           "the 95%% interval of the median time.");
    table_add_note(&table, "Measured on %s, %s, commit %s.", result->machine_name,
                   *result->started ? result->started : "undated", result->commit);
    markdown_write_table(&table, file);
}
