#include "cli/measure.h"
#include "cli/output.h"
#include "plan/verification.h"
#include "sweep/layout.h"
#include "tuning/tunings.h"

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
    AUTO(report_free) struct report report = report_create(result);
    output_omissions(&report, false);
}

static enum exit_status run(const struct arguments *arguments) {
    bool named = arguments->word_count > 0 && !measure_is_key(arguments->words[0]);
    AUTO(spec_free) struct spec spec = {0};
    AUTO(plan_free) struct plan plan = {0};
    AUTO(store_close) struct store store = {0};
    struct error error;
    if (!measure_add_keys(&spec, arguments, named, &error) ||
        !verification_plan(&plan, &spec, named ? arguments->words[0] : NULL,
                           command_flag(arguments, "--full") != NULL, &error) ||
        !tunings_apply(&plan, &error))
        return command_fail(&error);
    bool only_lists = command_flag(arguments, "--dry-run");
    store.result = only_lists ? measure_list_cells(&plan) : layout_new(&plan);
    if (only_lists)
        return EXIT_WELL;
    if (!measure_cells(&plan, &store, true, NULL, &error))
        return command_fail(&error);
    print_summary(store.result);
    return measure_status(store.result);
}

const struct command command_verify = {
    .name = "verify",
    .usage = "[VARIANTS] [KEY=LIST]... [--full] [--dry-run]",
    .summary = "Check variants against the fp64 reference on awkward shapes",
    .details = "Without VARIANTS it checks all, in every precision. The shapes are batch 1, 7 and\n"
               "larger than the data; hidden 1, 40 and 200; and 3 and 47 classes. A KEY=LIST\n"
               "overrides them: seed=1..200 tries 200 seeds. It writes no file.",
    .flags = (const struct flag[]){{"--full", NULL, NULL, "also check a whole training on MNIST"},
                                   {"--dry-run", NULL, NULL, "list the cells, and run nothing"},
                                   {0}},
    .takes_keys = true,
    .run = run,
};
