#include "regression/confirmation.h"

#include "analysis/statistics.h"
#include "base/text.h"
#include "regression/findings.h"
#include "regression/keeping.h"
#include "regression/rerun.h"
#include "results/cell.h"
#include "results/result.h"

#include <stdlib.h>
#include <string.h>

/* One suspect against one opponent. */
struct trial {
    struct confirmation *shared;
    const struct plan_cell *planned;
    const json_t *cell, *pinned;
    const struct opponent *opponent;
    struct plan_cell old; /* its plugin is NULL if there is an obstacle */
    struct error obstacle;
    bool is_same_build;
};

static void open_trial(struct trial *trial) {
    const struct evidence *evidence = trial->shared->evidence;
    const json_t *build = trial->opponent->build;
    char *label = cell_label(trial->cell, result_datasets(evidence->result));
    trial->shared->announce(label, trial->opponent);
    free(label);
    trial->is_same_build =
        strcmp(json_get_text(build, "checksum", ""), trial->planned->plugin->checksum.hex) == 0;
    if (!keeping_has(evidence->archive, build, &trial->obstacle)) {
        trial->shared->is_damaged = true;
        return;
    }
    struct plugin *old = keeping_open(evidence->archive, build, trial->planned->plugin,
                                      trial->planned->controls.timeout_s, &trial->obstacle);
    if (old)
        trial->old = rerun_with_plugin(trial->planned, old);
}

static void close_trial(struct trial *trial) {
    plugin_free(trial->old.plugin);
    json_decref(trial->old.options);
}

static json_t *add_row(const struct trial *trial, const char *measure, const char *verdict,
                       bool fails) {
    json_t *row = findings_add(trial->shared->findings, trial->shared->evidence->result,
                               trial->cell, measure, verdict, fails);
    json_object_set_new(
        row, "against",
        json_pack("{ss ss}", "night", trial->opponent->night, "commit", trial->opponent->commit));
    return row;
}

static void note_machine(const struct trial *trial) {
    char *changes =
        suspects_machine_changes(trial->pinned, trial->shared->evidence->result, trial->cell);
    if (changes)
        findings_note(trial->shared->findings, "The machine has changed since the baseline: %s.",
                      changes);
    else
        findings_note(trial->shared->findings, "The machine's fingerprint is as it was. Look for "
                                               "other load, heat, or a library that was updated.");
    free(changes);
}

static bool is_worse(const struct trial *trial, const json_t *cell) {
    return suspects_is_worse(trial->shared->evidence, cell, trial->pinned);
}

/* A cell that stays broken fails whoever is to blame: the old build only says who that is. */
static json_t *confirm_breakage(struct trial *trial, struct error *error) {
    const json_t *cell = trial->cell;
    json_t *again = rerun_cell(trial->planned, error), *old = NULL, *row = NULL;
    bool is_confirmed = again && is_worse(trial, again);
    if (is_confirmed && trial->old.plugin && !(old = rerun_cell(&trial->old, error))) {
        json_decref(again);
        return NULL;
    }
    bool is_accuracy = strcmp(cell_status(cell), cell_status(trial->pinned)) == 0;
    const char *verdict = is_accuracy ? VERDICT_LESS_ACCURATE : cell_status(cell);
    bool blames_machine = old && is_worse(trial, old);
    const char *finding = !is_confirmed    ? "but not when run again"
                          : blames_machine ? "and so is the old build, so the machine changed"
                          : old            ? "twice, and the old build is not"
                                           : "twice";
    if (again) {
        row = add_row(trial, is_accuracy ? MEASURE_ACCURACY : MEASURE_STATUS,
                      is_confirmed ? verdict : VERDICT_FLAKY, is_confirmed);
        const char *reason = json_get_text(cell, "reason", "");
        findings_set_reason(row, "%s, %s%s%s", verdict, finding, *reason ? ": " : "", reason);
    }
    if (row && is_accuracy)
        findings_set_values(row, json_get_number(trial->pinned, "test_accuracy"),
                            json_get_number(cell, "test_accuracy"));
    if (blames_machine)
        note_machine(trial);
    json_decref(again);
    json_decref(old);
    return row;
}

static json_t *list_of(const double *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_real(values[i]));
    return list;
}

static json_t *describe_duel(const struct trial *trial, struct duel *duel) {
    const struct opponent *opponent = trial->opponent;
    double threshold = trial->shared->evidence->threshold;
    json_t *samples = json_pack("{so so}", "old_s", list_of(duel->old_s, duel->pairs), "new_s",
                                list_of(duel->new_s, duel->pairs));
    double old_s = statistics_median(duel->old_s, duel->pairs);
    double new_s = statistics_median(duel->new_s, duel->pairs), drift = old_s / opponent->train_s;
    /* A build cannot be slower than itself, whatever chance makes of the pairs. */
    enum duel_verdict verdict = trial->is_same_build ? DUEL_CLEARED : duel->verdict;
    const char *word = verdict == DUEL_SLOWER      ? VERDICT_SLOWER
                       : verdict == DUEL_UNDECIDED ? VERDICT_INCONCLUSIVE
                       : drift > 1 + threshold     ? VERDICT_MACHINE
                       : !trial->is_same_build && duel->high * (1 + threshold) < 1 ? VERDICT_FASTER
                                                                                   : VERDICT_SAME;
    json_t *row = add_row(trial, MEASURE_TRAIN, word, verdict == DUEL_SLOWER);
    json_object_set_new(row, "duel", samples);
    findings_set_values(row, old_s, new_s);
    findings_set_ratio(row, duel->ratio, duel->low, duel->high);
    if (findings_row_is(row, VERDICT_MACHINE)) {
        findings_set_reason(row, "both builds are slower: the old one by %.0f%% since %s",
                            100 * (drift - 1), opponent->role);
        note_machine(trial);
    } else {
        findings_set_reason(row, "%zu pairs against %s, commit %s", duel->pairs, opponent->role,
                            opponent->commit);
    }
    return row;
}

static json_t *confirm_slowdown(struct trial *trial, struct error *error) {
    const struct plugin *old = trial->old.plugin;
    char *obstacle = !old          ? text_copy(trial->obstacle.text)
                     : old->status ? text_format("the old build cannot run: %s", old->reason)
                                   : NULL;
    struct duel duel = {0};
    /* Against itself it has only to show how fast the machine is, and one look does that. */
    double threshold = trial->is_same_build ? 1e6 : trial->shared->evidence->threshold;
    if (!obstacle && !rerun_duel(&duel, &trial->old, trial->planned, threshold,
                                 trial->shared->duels, &obstacle, error))
        return NULL;
    if (!obstacle && duel.pairs >= DUEL_LEAST_PAIRS)
        return describe_duel(trial, &duel);
    json_t *row = add_row(trial, MEASURE_TRAIN, VERDICT_INCONCLUSIVE, false);
    findings_set_values(row, trial->opponent->train_s, cell_summary(trial->cell, "train_s").median);
    findings_set_reason(row, "%s", obstacle ? obstacle : "interrupted");
    free(obstacle);
    return row;
}

/* Of a cell's rows, the most serious stands. */
static int seriousness(const json_t *row) {
    return findings_row_fails(row)                      ? 4
           : findings_row_is(row, VERDICT_FLAKY)        ? 3
           : findings_row_is(row, VERDICT_INCONCLUSIVE) ? 2
                                                        : !findings_row_is(row, VERDICT_SAME);
}

json_t *confirmation_settle(struct confirmation *confirmation, const struct plan_cell *planned,
                            const json_t *cell, const struct suspect *suspect,
                            struct error *error) {
    json_t *rows = findings_rows(confirmation->findings), *kept = NULL;
    for (size_t step = !suspect->is_worse; step <= suspect->duel_count; step++) {
        struct trial trial = {.shared = confirmation,
                              .planned = planned,
                              .cell = cell,
                              .pinned = suspect->pinned,
                              .opponent = step ? &suspect->duels[step - 1] : &suspect->baseline};
        open_trial(&trial);
        json_t *row = step ? confirm_slowdown(&trial, error) : confirm_breakage(&trial, error);
        close_trial(&trial);
        if (!row)
            return NULL;
        bool replaces = !kept || seriousness(row) > seriousness(kept);
        if (kept)
            json_array_remove(rows, json_array_size(rows) - (replaces ? 2 : 1));
        kept = replaces ? row : kept;
        if (findings_row_fails(kept))
            break;
    }
    return kept;
}
