#include "base/interrupt.h"
#include "cli/measure.h"
#include "cli/output.h"
#include "report/tuning.h"
#include "results/result.h"
#include "sweep/layout.h"
#include "sweep/tunings.h"
#include "tuning/tuner.h"

#include <stdlib.h>

#define USUAL_BUDGET "60"

static bool make_plan(struct plan *plan, struct spec *spec, const struct arguments *arguments,
                      struct error *error) {
    const char *where = spec_add_section(spec, "the command line")->where;
    bool ok = spec_add_entry(&spec->defaults, "epochs", "1", where, ".", error) &&
              spec_add_entry(&spec->defaults, "budget", USUAL_BUDGET, where, ".", error) &&
              spec_add_entry(&spec->overrides, "variant", arguments->words[0], where, ".", error) &&
              measure_add_keys(spec, arguments, 1, error) && plan_build(plan, spec, error);
    for (const struct plan_cell *cell = plan->cells; ok && cell < plan->cells + plan->count; cell++)
        ok = cell->wants_tuning
                 ? error_set(error, "tuned is for sweeps; tune starts from the defaults")
                 : !cell->plugin->described || tuner_check(cell, error);
    return ok;
}

/* NULL if it cannot go on. */
static json_t *tune_cell(const struct plan *plan, const json_t *layout, size_t index,
                         const char *machine, const char *folder, struct error *error) {
    const json_t *cell = json_array_get(result_cells(layout), index);
    char *label = cell_label(cell, result_datasets(layout));
    json_t *tuning;
    if (cell_is(cell, STATUS_PENDING)) {
        fprintf(stderr, "[%zu/%zu cells] Tuning %s, for up to %g s\n", index + 1, plan->count,
                label, plan->cells[index].controls.stopping.budget_s);
        tuning = tuner_run(&plan->cells[index], machine, error);
    } else {
        tuning = json_pack("{ss sO}", "status", cell_status(cell), "reason",
                           json_object_get(cell, "reason"));
    }
    json_object_set_new(tuning, "label", json_from_text(label));
    free(label);
    if (!cell_is(tuning, STATUS_OK) || tunings_save(tuning, folder, error))
        return tuning;
    json_decref(tuning);
    return NULL;
}

static enum exit_status present(json_t *tunings, const char *folder,
                                const struct arguments *arguments) {
    size_t i, j, stored = 0, faults = 0;
    json_t *tuning, *rejected;
    json_array_foreach (tunings, i, tuning) {
        stored += cell_is(tuning, STATUS_OK);
        faults += cell_is_faulty(tuning);
        json_array_foreach (json_object_get(tuning, "rejected"), j, rejected)
            faults += cell_is(rejected, STATUS_WRONG);
    }
    if (command_flag(arguments, "--json")) {
        json_t *all = json_pack("{sO}", "cells", tunings);
        output_json(all);
        json_decref(all);
    } else {
        output_table_with_rows(tuning_search_table(tunings));
    }
    if (stored > 0)
        fprintf(stderr, "Stored in %s; tuned=yes uses what is there\n", folder);
    else
        fputs("mlpbench: no cell could be tuned\n", stderr);
    return stored > 0 && faults == 0 ? EXIT_WELL : EXIT_FINDING;
}

static enum exit_status tune_plan(const struct plan *plan, const char *folder,
                                  const struct arguments *arguments) {
    json_t *layout = layout_new(plan), *tunings = json_array();
    char *machine = result_this_machine_name();
    struct error error;
    bool ok = true;
    interrupt_watch();
    for (size_t i = 0; ok && i < plan->count; i++)
        ok = json_array_append_new(tunings, tune_cell(plan, layout, i, machine, folder, &error)) ==
             0;
    enum exit_status status = present(tunings, folder, arguments);
    json_decref(tunings);
    json_decref(layout);
    free(machine);
    return ok || interrupt_signal() ? status : command_fail(&error);
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count == 0 || measure_is_key(arguments->words[0]))
        return command_misused(arguments, "name the variants first; `mlpbench list` shows them");
    struct spec spec = {0};
    struct plan plan = {0};
    struct error error;
    char *folder = NULL;
    bool ok = make_plan(&plan, &spec, arguments, &error) && tunings_prepare(&folder, &error);
    enum exit_status status = ok ? tune_plan(&plan, folder, arguments) : command_fail(&error);
    free(folder);
    plan_free(&plan);
    spec_free(&spec);
    return status;
}

const struct command command_tune = {
    .name = "tune",
    .usage = "VARIANTS [KEY=LIST]... [--json]",
    .summary = "Search a variant's tile shapes and orderings, and store the fastest",
    .details =
        "It tunes each cell for this machine, shape and plugin build; tuned=yes then uses that.\n"
        "Here budget is the time for one cell, and is " USUAL_BUDGET
        " s, and epochs is 1. For example:\n"
        "  mlpbench tune cpu-simd hidden=96,384 budget=2min",
    .flags = (const struct flag[]){{"--json", NULL, NULL, "print JSON"}, {0}},
    .takes_keys = true,
    .run = run,
};
