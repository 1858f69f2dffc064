#include "cli/verdicts.h"

#include "base/interrupt.h"
#include "cli/measure.h"
#include "cli/output.h"
#include "report/formats/terminal.h"
#include "sweep/diagnosis.h"
#include "sweep/layout.h"

#include <math.h>

/* The cells of one variant and precision. */
struct row {
    const struct cell *any;
    size_t count, by_status[CELL_UNKNOWN_STATUS + 1];
    double worst_error;
};

static void add_row(struct table *table, const struct row *cells) {
    size_t passed = cells->by_status[CELL_OK], skipped = cells->by_status[CELL_SKIPPED];
    size_t excused = cells->by_status[CELL_DEPARTS] + cells->by_status[CELL_DIVERGED];
    size_t failed = cells->count - passed - skipped - excused;
    double worst = cells->worst_error;
    table_add_row(table, false);
    table_add_text(table, "%s", cells->any->params.variant);
    table_add_text(table, "%s", cells->any->params.precision);
    table_add_text(table, "%zu", cells->count);
    table_add_text(table, "%zu", passed);
    table_add_text(table, "%zu", failed);
    table_add_text(table, "%zu", skipped);
    if (isnan(worst))
        table_add_fixed(table, worst, 0, "");
    else
        table_add_text(table, "%.2g", worst);
    table_add_text(table, failed    ? "FAILED"
                          : passed  ? "passed"
                          : excused ? "not proven"
                                    : "skipped");
}

static void print_summary(const struct result *result) {
    struct table table = table_create(NULL);
    g_autoptr(GHashTable) known = intern_table();
    g_autofree struct row *rows = memory_zeroed(result->count, sizeof *rows);
    FOR_EACH (cell, result->cells, result->count) {
        struct row *row =
            &rows[intern_number(known, cell_group(cell, AFFECTS_VARIANT | AFFECTS_PRECISION))];
        row->worst_error = fmax(row->count++ ? row->worst_error : NAN, cell->check_error);
        row->by_status[cell->status]++;
        row->any = cell;
    }
    table_add_columns(&table,
                      "Variant|Precision|>Cells|>Passed|>Failed|>Skipped|>Update error|Verdict");
    FOR_EACH (row, rows, g_hash_table_size(known))
        add_row(&table, row);
    table_add_note(&table, "Update error is the largest relative error of a few steps' weight "
                           "updates, against the fp64 reference.");
    output_table(table);
}

/* One for each variant that has a faulty cell. */
static json_t *diagnose(const struct plan *plan, const struct result *result, bool is_partial) {
    json_t *diagnoses = json_array();
    g_autoptr(GHashTable) done = intern_table();
    FOR_EACH (cell, result->cells, interrupt_signal() ? 0 : result->count)
        if (cell_status_is_fault(cell->status) &&
            g_hash_table_add(done, (void *)cell->params.variant))
            json_array_append_new(diagnoses,
                                  diagnosis_make(plan, result, cell->params.variant, is_partial));
    return diagnoses;
}

static void print_diagnoses(const json_t *diagnoses, const struct result *result) {
    size_t i, k;
    json_t *diagnosis, *line;
    json_array_foreach (diagnoses, i, diagnosis)
        json_array_foreach (json_object_get(diagnosis, "lines"), k, line)
            terminal_print(stdout, 4, "%s%s", k ? "  " : "\n", json_string_value(line));
    g_autoptr(GHashTable) told = intern_table();
    FOR_EACH (cell, result->cells, result->count)
        if ((cell->status == CELL_DEPARTS || cell->status == CELL_DIVERGED) &&
            g_hash_table_add(told,
                             (void *)intern_join(cell->params.variant, " ", cell->status_name)))
            terminal_print(stdout, 4, "\nNot proven, since it is `%s`: %s: %s.", cell->status_name,
                           cell->label, cell->reason);
}

static void print_json(json_t *diagnoses, const struct result *result) {
    json_auto_t *all = json_pack("{s[] sO}", "cells", "diagnoses", diagnoses);
    FOR_EACH (cell, result->cells, result->count) {
        json_t *record = cell->record;
        json_array_append_new(
            json_object_get(all, "cells"),
            json_pack("{sO ss ss ss? sO* sO* sO*}", "params", json_object_get(record, "params"),
                      "label", cell->label, "status", cell->status_name, "reason", cell->reason,
                      "check_before", json_object_get(record, "check_before"), "check_after",
                      json_object_get(record, "check_after"), "sanitizer_report",
                      json_object_get(record, "sanitizer_report")));
    }
    json_print(all, stdout);
}

/* A plugin that crashed as it was opened is the very one to run under a tool. */
static void give_another_chance(struct plan *plan) {
    for (struct plugin *plugin = plan->catalog.plugins; plugin; plugin = plugin->next)
        if (cell_status_is_fault(plugin->status))
            plugin->status = CELL_PENDING;
}

enum exit_status verdicts_give(struct plan *plan, const struct tool *tool,
                               const struct arguments *arguments) {
    struct rounds_options options = {.untimed = arguments->command == &command_verify,
                                     .tool = tool->name ? tool : NULL};
    if (options.tool)
        give_another_chance(plan);
    AUTO(store_close) struct store store = {.result = layout_new(plan)};
    struct error error;
    if (!measure_rounds(plan, &store, options, NULL, &error))
        return command_fail(&error);
    json_auto_t *diagnoses = diagnose(plan, store.result, options.tool != NULL);
    if (command_flag(arguments, "--json")) {
        print_json(diagnoses, store.result);
    } else {
        print_summary(store.result);
        print_diagnoses(diagnoses, store.result);
    }
    return measure_status(store.result);
}
