#include "base/interrupt.h"
#include "cell/record.h"
#include "cli/measure.h"
#include "cli/output.h"
#include "sweep/layout.h"
#include "tuning/tuner.h"
#include "tuning/tunings.h"

#define USUAL_BUDGET "60"

static bool make_plan(struct plan *plan, struct spec *spec, const struct arguments *arguments,
                      struct error *error) {
    const char *where = spec_add_section(spec, "the command line")->where;
    bool ok = spec_add_entry(&spec->defaults, "epochs", "1", where, ".", error) &&
              spec_add_entry(&spec->defaults, "budget", USUAL_BUDGET, where, ".", error) &&
              spec_add_entry(&spec->overrides, "variant", arguments->words[0], where, ".", error) &&
              measure_add_keys(spec, arguments, 1, error) && plan_build(plan, spec, error);
    FOR_EACH (cell, plan->cells, ok ? plan->count : 0)
        ok = cell->params.tuned
                 ? error_set(error, "tuned is for sweeps; tune starts from the defaults")
                 : !cell->plugin->described || tuner_check(cell, error);
    return ok;
}

static enum cell_status status_of(const json_t *tuning) {
    return cell_status_named(json_get_text(tuning, "status", NULL));
}

/* NULL if it cannot go on. */
static json_t *tune_cell(const struct plan_cell *planned, const struct cell *cell,
                         struct check_cache *cache, struct error *error) {
    if (cell->status == CELL_PENDING)
        fprintf(stderr, "[%zu/%zu cells] Tuning %s, for up to %g s\n",
                planned->position_in_sweep + 1, cell->result->count, cell->label,
                planned->params.stopping.budget_s);
    json_auto_t *tuning = cell->status == CELL_PENDING ? tuner_run(planned, cache, error)
                                                       : record_status(cell->status, cell->reason);
    json_object_set_new(tuning, "label", json_string(cell->label));
    return status_of(tuning) != CELL_OK || tunings_save(tuning, error) ? json_incref(tuning) : NULL;
}

static const char *values_of(const json_t *tuning) {
    const struct setting *values = settings_from_json(json_object_get(tuning, "values"));
    return values ? settings_label(values) : "the defaults";
}

static const char *outcome_of(const json_t *tuning) {
    return intern_join(json_get_text(tuning, "status", ""), ": ",
                       json_get_text(tuning, "reason", ""));
}

/* Returns whether the tuning found a fault. */
static bool add_row(struct table *table, const json_t *tuning) {
    const char *label = json_get_text(tuning, "label", "");
    json_t *rejected = json_object_get(tuning, "rejected"), *each;
    bool has_fault = cell_status_is_fault(status_of(tuning));
    size_t i;
    table_add_row(table, false);
    table_add_text(table, "%s", label);
    table_add_fixed(table, json_get_number(tuning, "tried"), 0, "");
    table_add_text(table, "%zu", json_array_size(rejected));
    table_add_digits(table, json_get_number(tuning, "default_s"), 3, "");
    table_add_digits(table, json_get_number(tuning, "tuned_s"), 3, "");
    table_add_fixed(table, json_get_number(tuning, "tiling_gain"), 2, "×");
    table_add_fixed(table, json_get_number(tuning, "ordering_gain"), 2, "×");
    table_add_text(table, "%s",
                   status_of(tuning) == CELL_OK ? values_of(tuning) : outcome_of(tuning));
    json_array_foreach (rejected, i, each) {
        has_fault |= status_of(each) == CELL_WRONG;
        if (cell_status_is_fault(status_of(each)))
            table_add_note(table, "%s %s: %s.", label, values_of(each), outcome_of(each));
    }
    return has_fault;
}

static enum exit_status present(const json_t *all, const char *folder,
                                const struct arguments *arguments) {
    struct table table = table_create(NULL);
    bool has_stored = false, has_fault = false;
    size_t i;
    json_t *tuning;
    table_add_columns(&table,
                      "Cell|>Tried|>Rejected|>Default (s)|>Tuned (s)|>Tiling|>Ordering|Values");
    json_array_foreach (json_object_get(all, "cells"), i, tuning) {
        has_stored |= status_of(tuning) == CELL_OK;
        has_fault |= add_row(&table, tuning);
    }
    table_add_note(&table,
                   "The gains are from fresh samples, taken in turn after the search. One that "
                   "noise could explain is 1.00×, and its values are not kept.");
    if (command_flag(arguments, "--json")) {
        json_print(all, stdout);
        table_free(&table);
    } else {
        output_table_with_rows(table);
    }
    if (has_stored)
        fprintf(stderr, "Stored in %s; tuned=yes uses what is there\n", folder);
    else
        fputs("mlpbench: no cell could be tuned\n", stderr);
    return has_stored && !has_fault ? EXIT_WELL : EXIT_FINDING;
}

static enum exit_status tune_plan(const struct plan *plan, const char *folder,
                                  const struct arguments *arguments) {
    AUTO(result_free) struct result *layout = layout_new(plan);
    AUTO(check_cache_free) struct check_cache cache = {0};
    json_auto_t *all = json_pack("{s[]}", "cells");
    struct error error;
    bool ok = true;
    interrupt_watch();
    FOR_EACH (planned, plan->cells, ok ? plan->count : 0) {
        json_t *tuning = tune_cell(planned, &layout->cells[planned - plan->cells], &cache, &error);
        ok = json_array_append_new(json_object_get(all, "cells"), tuning) == 0;
    }
    enum exit_status status = present(all, folder, arguments);
    return ok || interrupt_signal() ? status : command_fail(&error);
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count == 0 || measure_is_key(arguments->words[0]))
        return command_misused(arguments, "name the variants first; `mlpbench list` shows them");
    AUTO(spec_free) struct spec spec = {0};
    AUTO(plan_free) struct plan plan = {0};
    struct error error;
    const char *folder =
        make_plan(&plan, &spec, arguments, &error) ? tunings_prepare(&error) : NULL;
    return folder ? tune_plan(&plan, folder, arguments) : command_fail(&error);
}

const struct command command_tune = {
    .name = "tune",
    .usage = "VARIANTS [KEY=LIST]... [--json]",
    .summary = "Search a variant's tile shapes and orderings, and store the fastest",
    .details =
        "It tunes each cell for this machine, shape and plugin build; tuned=yes then uses that.\n"
        "Here budget is the time for one cell, and is " USUAL_BUDGET
        " s, and epochs is 1. For example:\n"
        "  mlpbench tune v3 hidden=96,384 budget=2min",
    .flags = (const struct flag[]){{"--json", NULL, NULL, "print JSON"}, {0}},
    .takes_keys = true,
    .run = run,
};
