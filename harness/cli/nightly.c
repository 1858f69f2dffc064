#include "base/interrupt.h"
#include "base/text.h"
#include "cli/gate_flags.h"
#include "cli/measure.h"
#include "regression/tonight.h"
#include "sweep/layout.h"

#include <glib.h>
#include <stdlib.h>

/* Below this, a duel of equal builds could seldom be cleared. */
#define LEAST_THRESHOLD 0.01

static void announce(const struct cell *cell, const struct opponent *opponent) {
    fprintf(stderr, "Checking %s against %s\n", cell->label, opponent->role);
}

static bool sweep_into_scratch(const struct history *history, const struct plan *plan,
                               struct store *store, struct error *error) {
    const char *path = intern_join(history->scratch, "/", "result.json");
    bool ok = history_clear_scratch(history, error) && store_open(store, path, STORE_NEW, error);
    if (!ok)
        return false;
    store->result = layout_new(plan);
    struct error end_error;
    ok = store_begin(store, error) && measure_cells(plan, store, false, NULL, error) &&
         (!interrupt_signal() || error_set(error, "interrupted"));
    return store_end(store, ok, ok ? error : &end_error) && ok;
}

static enum exit_status run_night(const struct plan *plan, const struct revision *revision,
                                  const char *folder, const struct gate *gate) {
    struct error error;
    AUTO(history_close) struct history history = {0};
    AUTO(store_close) struct store store = {0};
    AUTO(result_free) struct result *baseline = NULL;
    AUTO(findings_free) struct findings findings = {.threshold = gate->threshold};
    interrupt_watch();
    bool ok = history_open(&history, folder, &error) &&
              history_read_baseline(&history, &baseline, &error) &&
              (baseline || history_check_is_new(&history, &error)) &&
              sweep_into_scratch(&history, plan, &store, &error);
    struct tonight tonight = {&history,
                              plan,
                              revision,
                              .baseline = baseline,
                              .strict = gate->strict,
                              .announce = announce};
    ok = ok && tonight_keep_builds(&tonight, &store.result, &error);
    tonight.result = store.result;
    if (!ok || !tonight_judge_and_file(&tonight, &findings, &error)) {
        command_fail(&error);
        if (store.result)
            fprintf(stderr, "The night does not count. Until the next one, its samples are in %s\n",
                    store.path);
        return EXIT_BAD_INPUT;
    }
    gate->write(&findings, "mlpbench nightly", true, stdout);
    if (!tonight.is_damaged)
        return findings.passed ? EXIT_WELL : EXIT_FINDING;
    error_format(&error,
                 "the history has lost a plugin of its baseline; put it back, or run "
                 "`mlpbench accept %s`",
                 intern_take(text_path_for_shell(folder)));
    return command_fail(&error);
}

static enum exit_status run(const struct arguments *arguments) {
    const char *folder = command_flag(arguments, "--history");
    struct error error;
    struct gate gate;
    if (!folder)
        return command_misused(arguments, "name the history's folder after --history");
    if (!gate_flags_read(arguments, &gate, &error))
        return command_misused(arguments, error.text);
    if (gate.threshold < LEAST_THRESHOLD)
        return command_misused(arguments, "--threshold must be at least 1%");
    AUTO(spec_free) struct spec spec = {0};
    AUTO(plan_free) struct plan plan = {0};
    if (!measure_read_spec(&spec, arguments, &error) || !measure_plan_spec(&plan, &spec, &error))
        return command_fail(&error);
    struct revision revision = revision_find(&spec, &plan);
    return run_night(&plan, &revision, folder, &gate);
}

const struct command command_nightly = {
    .name = "nightly",
    .usage = "[FILE] [KEY=LIST]... --history FOLDER [--threshold PERCENT] [--format FORMAT]",
    .summary = "Sweep, and fail only on a regression that the old build confirms",
    .details = "It judges each cell against the baseline and recent nights, and runs the old and\n"
               "new plugins of each suspect in turn. The first night makes the baseline, and\n"
               "`mlpbench accept` moves it. FILE and the keys are those of `sweep`.",
    .flags =
        (const struct flag[]){
            {"--history", NULL, "FOLDER", "where nights and plugins are kept"}, GATE_FLAGS, {0}},
    .takes_keys = true,
    .run = run,
};
