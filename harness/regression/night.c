#include "regression/night.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"
#include "regression/baseline.h"
#include "regression/findings.h"
#include "regression/keeping.h"
#include "results/cell.h"
#include "results/result.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* A new array of the nights that ran on tonight's models. */
static json_t *own_nights(const struct nights *nights, const json_t *result, json_t *findings) {
    char *machine = result_machine_name(result, NULL);
    json_t *own = json_array(), *each;
    size_t i;
    json_array_foreach (nights->read, i, each)
        if (strcmp(json_get_text(each, "machine", ""), machine) == 0)
            json_array_append(own, each);
    json_array_foreach (nights->damaged, i, each)
        findings_note(findings, "Left out: %s.", json_string_value(each));
    free(machine);
    return own;
}

/* For a cell that needs no second run. One that is faulty fails, with or without a baseline. */
static json_t *add_plain_row(json_t *findings, const json_t *result, const json_t *cell,
                             const struct suspect *suspect) {
    if (!suspect->pinned) {
        const char *verdict = cell_is_timed(cell)    ? VERDICT_NEW
                              : cell_is_faulty(cell) ? cell_status(cell)
                                                     : VERDICT_NOT_COMPARED;
        json_t *row =
            findings_add(findings, result, cell, MEASURE_STATUS, verdict, cell_is_faulty(cell));
        findings_set_reason(row, "%s", json_get_text(cell, "reason", ""));
        return row;
    }
    json_t *row = findings_add(findings, result, cell, MEASURE_TRAIN, VERDICT_SAME, false);
    findings_set_values(row, suspect->baseline.train_s, cell_summary(cell, "train_s").median);
    return row;
}

static void record_in_cell(json_t *cell, json_t *row) {
    json_t *own = json_copy(row);
    json_object_del(own, "label");
    json_object_del(own, "params");
    json_object_set_new(cell, "nightly", own);
}

static bool judge_cells(struct night *night, const struct evidence *evidence, json_t *findings,
                        struct error *error) {
    json_t *cells = result_cells(night->result), *cell;
    struct suspect *suspects = memory_zeroed(json_array_size(cells), sizeof *suspects);
    struct confirmation confirmation = {evidence, findings, .announce = night->announce};
    size_t i;
    json_array_foreach (cells, i, cell) {
        suspects[i] = suspects_examine(evidence, cell);
        confirmation.duels += suspects[i].duel_count;
    }
    bool ok = true;
    for (i = 0; ok && i < json_array_size(cells); i++) {
        cell = json_array_get(cells, i);
        json_t *row = suspects[i].is_worse || suspects[i].duel_count > 0
                          ? confirmation_settle(&confirmation, &night->plan->cells[i], cell,
                                                &suspects[i], error)
                          : add_plain_row(findings, night->result, cell, &suspects[i]);
        ok = row && (!interrupt_signal() || error_set(error, "interrupted"));
        if (ok)
            record_in_cell(cell, row);
    }
    night->is_damaged = confirmation.is_damaged;
    free(suspects);
    return ok;
}

static void add_missing_cells(const struct night *night, json_t *pinned, json_t *findings) {
    struct error unused;
    json_t *tonight = result_index(night->result, &unused), *cell;
    const char *key;
    json_object_foreach (pinned, key, cell)
        if (!json_object_get(tonight, key))
            findings_set_reason(findings_add(findings, night->baseline, cell, MEASURE_STATUS,
                                             VERDICT_MISSING, cell_is(cell, STATUS_OK)),
                                "the baseline has it, and the sweep no longer does");
    json_decref(tonight);
}

static bool has_a_time(const json_t *result) {
    size_t i;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        if (cell_is_timed(cell))
            return true;
    return false;
}

static void close_findings(const struct night *night, json_t *findings) {
    findings_close(findings, night->strict);
    if (!has_a_time(night->result)) {
        findings_note(findings, "No cell could be timed.");
        json_object_set_new(findings, "passed", json_false());
    }
}

/* Pins the cells that have their first time tonight, and returns how many those are. */
static size_t pin_new_cells(json_t *baseline, const json_t *result, const char *name) {
    size_t i, count = 0;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell) {
        if (findings_row_is(json_object_get(cell, "nightly"), VERDICT_NEW)) {
            baseline_pin(baseline, result, cell, name);
            count++;
        }
    }
    return count;
}

static void add_notes(const struct night *night, json_t *findings, const char *name,
                      size_t newly_pinned) {
    char *machine = result_machine_name(night->result, NULL);
    if (night->baseline)
        findings_note(findings,
                      "A suspect's Base and New are the old and the new build, run in "
                      "turn tonight. The threshold is %g%%.",
                      100 * night->threshold);
    if (!night->baseline && newly_pinned > 0)
        findings_note(findings,
                      "This is the first night on %s, so it made the baseline, of %zu "
                      "cell%s.",
                      machine, newly_pinned, text_plural(newly_pinned));
    else if (newly_pinned > 0)
        findings_note(findings, "The baseline gained %zu new cell%s.", newly_pinned,
                      text_plural(newly_pinned));
    findings_note(findings, "The night is commit %s, and is in %s/%s.",
                  result_commit(night->result), night->archive->folder, name);
    g_autofree char *folder = text_path_for_shell(night->archive->folder);
    if (night->baseline && !json_is_true(json_object_get(findings, "passed")))
        findings_note(findings, "If the change is intended, accept it with: mlpbench accept %s",
                      folder);
    free(machine);
}

static bool file_night(const struct night *night, const struct evidence *evidence, json_t *findings,
                       struct error *error) {
    json_t *baseline =
        night->baseline ? json_incref(night->baseline) : baseline_create(night->result);
    char *name = archive_next_night(night->archive, night->result);
    size_t i, newly_pinned = pin_new_cells(baseline, night->result, name);
    add_notes(night, findings, name, newly_pinned);
    json_t *summary = json_copy(findings), *each;
    json_object_del(summary, "cells");
    json_object_set_new(night->result, "nightly", summary);
    bool ok = archive_store_night(night->archive, name, night->result, error) &&
              (newly_pinned == 0 || archive_write_baseline(night->archive, baseline, error));
    if (ok) {
        const char *variant;
        json_object_foreach (json_object_get(night->result, "plugins"), variant, each)
            suspects_keep(evidence, each);
        json_array_foreach (result_cells(baseline), i, each)
            suspects_keep(evidence, json_object_get(baseline_origin(each), "plugin"));
        keeping_prune(night->archive, evidence->needed);
        file_remove_tree(night->archive->scratch);
    }
    json_decref(baseline);
    free(name);
    return ok;
}

json_t *night_judge_and_file(struct night *night, struct error *error) {
    struct nights nights;
    json_t *findings = findings_create(night->threshold), *pinned = NULL;
    bool ok = nights_read(&nights, night->archive->folder, error) &&
              ((pinned = result_index(night->baseline, error)) ||
               error_locate(error, night->archive->machine_folder));
    json_t *own = own_nights(&nights, night->result, findings);
    struct evidence evidence = {night->archive,   night->result, pinned, own,
                                night->threshold, json_object()};
    ok = ok && judge_cells(night, &evidence, findings, error);
    if (ok) {
        add_missing_cells(night, pinned, findings);
        close_findings(night, findings);
        ok = file_night(night, &evidence, findings, error);
    }
    json_decref(evidence.needed);
    json_decref(own);
    json_decref(pinned);
    nights_free(&nights);
    if (!ok)
        json_decref(findings);
    return ok ? findings : NULL;
}
