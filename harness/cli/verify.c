#include "base/memory.h"
#include "base/text.h"
#include "cli/measure.h"
#include "cli/output.h"
#include "results/result.h"
#include "sweep/layout.h"
#include "sweep/verification.h"

#include <math.h>
#include <stdlib.h>

/* "variant precision" -> its cells. */
static json_t *group_cells(const json_t *result) {
    json_t *groups = json_object(), *cell;
    size_t i;
    json_array_foreach (result_cells(result), i, cell) {
        char *key = text_format("%s %s", cell_variant(cell), cell_precision(cell));
        json_array_append(json_ensure_array(groups, key), cell);
        free(key);
    }
    return groups;
}

static void add_row(struct table *table, const json_t *cells) {
    size_t i, passed = 0, skipped = 0, excused = 0, count = json_array_size(cells);
    double worst = NAN;
    json_t *cell;
    json_array_foreach (cells, i, cell) {
        passed += cell_is(cell, STATUS_OK);
        skipped += cell_is(cell, STATUS_SKIPPED);
        excused += cell_is(cell, STATUS_DEPARTS) || cell_is(cell, STATUS_DIVERGED);
        worst = fmax(worst, json_get_number(json_object_get(cell, "check_before"), "error"));
    }
    size_t failed = count - passed - skipped - excused;
    table_add_row(table, false);
    table_add_text(table, "%s", cell_variant(json_array_get(cells, 0)));
    table_add_text(table, "%s", cell_precision(json_array_get(cells, 0)));
    table_add_text(table, "%zu", count);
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

static void print_summary(json_t *result) {
    static const char *const headings[] = {"Variant", "Precision", "Cells",        "Passed",
                                           "Failed",  "Skipped",   "Update error", "Verdict"};
    struct table table = table_create(NULL);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i],
                         i < 2 || i + 1 == COUNT_OF(headings) ? TABLE_LEFT : TABLE_RIGHT);
    json_t *groups = group_cells(result), *cells;
    const char *key;
    json_object_foreach (groups, key, cells)
        add_row(&table, cells);
    json_decref(groups);
    table_add_note(&table, "Update error is the largest relative error of a few steps' weight "
                           "updates, against the fp64 reference.");
    output_table(table);

    json_t *results = json_pack("[O]", result);
    struct view view = view_create(results);
    output_omissions(&view, false);
    view_free(&view);
    json_decref(results);
}

static enum exit_status run(const struct arguments *arguments) {
    bool named = arguments->word_count > 0 && !measure_is_key(arguments->words[0]);
    struct spec spec = {0};
    struct plan plan = {0};
    struct store store = {0};
    struct error error;
    bool ok = measure_add_keys(&spec, arguments, named, &error) &&
              verification_plan(&plan, &spec, named ? arguments->words[0] : NULL,
                                command_flag(arguments, "--full") != NULL, &error);
    enum exit_status status = EXIT_BAD_INPUT;
    if (ok && command_flag(arguments, "--dry-run")) {
        status = measure_list_cells(&plan, NULL);
    } else if (ok) {
        store.result = layout_new(&plan);
        ok = measure_cells(&plan, &store, true, NULL, &error);
        if (ok) {
            print_summary(store.result);
            status = measure_status(store.result);
        }
    }
    if (!ok)
        command_fail(&error);
    store_close(&store);
    plan_free(&plan);
    spec_free(&spec);
    return status;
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
