#include "regression/findings.h"

#include <math.h>

struct finding findings_row(const struct cell *cell, enum measure measure, const char *verdict,
                            bool fails) {
    return (struct finding){cell, measure, verdict, NULL, fails, NAN, NAN, NAN, NAN, NAN, NULL};
}

struct finding findings_row_of_worse(const struct cell *cell, const struct cell *base) {
    bool still_trains = cell_is_timed(cell) && (cell->status == CELL_OK || base->status != CELL_OK);
    struct finding row =
        findings_row(cell, FINDING_OF_STATUS,
                     cell->status == CELL_OK ? VERDICT_MISSING : cell->status_name, true);
    row.reason = cell->reason;
    if (still_trains) {
        row = findings_row(cell, MEASURE_TEST_ACCURACY, VERDICT_LESS_ACCURATE, true);
        row.base = base->test_accuracy;
        row.value = cell->test_accuracy;
    }
    return row;
}

struct finding findings_row_of_duel(const struct cell *cell, const struct duel *duel,
                                    double threshold) {
    struct finding row = findings_row(cell, cell_time(cell),
                                      duel->verdict == DUEL_SLOWER       ? VERDICT_SLOWER
                                      : duel->verdict == DUEL_UNDECIDED  ? VERDICT_INCONCLUSIVE
                                      : duel_shows_gain(duel, threshold) ? VERDICT_FASTER
                                                                         : VERDICT_SAME,
                                      duel->verdict == DUEL_SLOWER);
    json_t *old = json_array(), *new = json_array();
    for (size_t i = 0; i < duel->pairs; i++) {
        json_array_append_new(old, json_real(duel->old_s[i]));
        json_array_append_new(new, json_real(duel->new_s[i]));
    }
    row.evidence = json_pack("{s{so so}}", "duel", "old_s", old, "new_s", new);
    struct duel reordered = *duel;
    row.base = statistics_median(reordered.old_s, duel->pairs);
    row.value = statistics_median(reordered.new_s, duel->pairs);
    row.ratio = duel->ratio, row.low = duel->low, row.high = duel->high;
    row.reason = intern_format("%zu pairs", duel->pairs);
    return row;
}

struct finding findings_row_of_missing(const struct cell *base) {
    return findings_row(base, FINDING_OF_STATUS, VERDICT_MISSING,
                        base->status == CELL_OK || cell_is_timed(base));
}

bool findings_row_is(const struct finding *row, const char *verdict) {
    return strcmp(row->verdict, verdict) == 0;
}

void findings_note(struct findings *findings, const char *note) {
    FOR_EACH (known, findings->notes, findings->note_count)
        if (strcmp(*known, note) == 0)
            return;
    APPEND(findings->notes, findings->note_count) = note;
}

void findings_close(struct findings *findings, bool strict) {
    findings->passed = true;
    FOR_EACH (row, findings->rows, findings->count) {
        row->fails |= strict && (findings_row_is(row, VERDICT_INCONCLUSIVE) ||
                                 findings_row_is(row, VERDICT_FLAKY));
        findings->passed &= !row->fails;
    }
}

size_t findings_count_unjudged(const struct findings *findings, size_t *cells) {
    size_t unjudged = *cells = 0;
    FOR_EACH (row, findings->rows, findings->count) {
        bool is_first = row == findings->rows || row[-1].cell != row->cell;
        if (!is_first || !(row->fails || cell_is_timed(row->cell)))
            continue;
        ++*cells;
        unjudged += findings_row_is(row, VERDICT_INCONCLUSIVE) || findings_row_is(row, VERDICT_NEW);
    }
    return unjudged;
}

json_t *findings_count(const struct findings *findings) {
    json_t *counts = json_object();
    FOR_EACH (row, findings->rows, findings->count)
        json_object_set_new(
            counts, row->verdict,
            json_integer(1 + json_integer_value(json_object_get(counts, row->verdict))));
    return counts;
}

json_t *findings_describe_row(const struct finding *row) {
    json_t *described =
        json_pack("{ss so sb so so so so so so}", "measure",
                  row->measure == FINDING_OF_STATUS ? "status" : measures[row->measure].name,
                  "verdict", json_from_text(row->verdict), "fails", row->fails, "reason",
                  json_from_text(row->reason && *row->reason ? row->reason : NULL), "base",
                  json_from_number(row->base), "new", json_from_number(row->value), "ratio",
                  json_from_number(row->ratio), "low", json_from_number(row->low), "high",
                  json_from_number(row->high));
    json_object_update(described, row->evidence);
    return described;
}

json_t *findings_describe(const struct findings *findings) {
    json_t *notes = json_array();
    FOR_EACH (note, findings->notes, findings->note_count)
        json_array_append_new(notes, json_from_text(*note));
    size_t cells, unjudged = findings_count_unjudged(findings, &cells);
    return json_pack("{sb sf ss* so sI so}", "passed", findings->passed, "threshold",
                     findings->threshold, "commit", findings->commit, "counts",
                     findings_count(findings), "not_judged", (json_int_t)unjudged, "notes", notes);
}

void findings_free(struct findings *findings) {
    FOR_EACH (row, findings->rows, findings->count)
        json_decref(row->evidence);
    free(findings->rows);
    free(findings->notes);
    free(findings->growths);
}
