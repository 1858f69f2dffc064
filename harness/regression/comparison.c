#include "regression/comparison.h"

#include "analysis/change.h"
#include "analysis/stopping.h"
#include "regression/findings.h"
#include "results/cell.h"
#include "results/result.h"

#include <stdlib.h>
#include <string.h>

const char *const comparison_measures[COMPARISON_MEASURES] = {
    MEASURE_TRAIN, "setup_s", "peak_host_bytes", "peak_device_bytes"};

struct comparer {
    const struct comparison *asked;
    json_t *before, *after; /* cell_key() -> cell */
    json_t *findings;
    size_t in_common, comparisons, of_measure[COMPARISON_MEASURES];
};

static bool has_measure(const struct comparer *self, const json_t *base, size_t measure) {
    return measure == 0 || (self->asked->gated[measure] &&
                            cell_summary(base, comparison_measures[measure]).count > 0);
}

static bool same_machine(const struct comparison *asked, const json_t *base, const json_t *cell,
                         struct error *error) {
    char *was = result_machine_name(asked->base, base);
    char *is = result_machine_name(asked->result, cell);
    bool same = asked->any_machine || strcmp(was, is) == 0 ||
                error_set(error,
                          "%s is from %s, and %s from %s; pass --any-machine to compare "
                          "them even so",
                          asked->base_name, was, asked->name, is);
    free(was);
    free(is);
    return same;
}

/* Counts what there is to compare, and fails if that is nothing. */
static bool survey(struct comparer *self, struct error *error) {
    const struct comparison *asked = self->asked;
    const char *key;
    json_t *base;
    size_t were_timed = 0;
    json_object_foreach (self->before, key, base) {
        const json_t *cell = json_object_get(self->after, key);
        if (!cell)
            continue;
        if (!same_machine(asked, base, cell, error))
            return false;
        self->in_common++;
        were_timed += cell_is_timed(base);
        for (size_t m = 0; cell_is_timed(base) && m < COMPARISON_MEASURES; m++) {
            self->of_measure[m] += has_measure(self, base, m);
            self->comparisons += has_measure(self, base, m) && cell_is_timed(cell);
        }
    }
    if (self->in_common == 0)
        return error_set(error, "%s and %s have no cell in common", asked->base_name, asked->name);
    if (were_timed == 0)
        return error_set(error, "%s has a time for none of the cells that it shares with %s",
                         asked->base_name, asked->name);
    for (size_t m = 0; m < COMPARISON_MEASURES; m++)
        if (asked->gated[m] && self->of_measure[m] == 0)
            return error_set(error, "no shared cell of %s has %s, so that cannot be gated",
                             asked->base_name, comparison_measures[m]);
    return true;
}

static const char *verdict_of(enum change_verdict verdict, const char *measure) {
    bool is_size = strstr(measure, "_bytes") != NULL;
    return verdict == CHANGE_UP     ? (is_size ? "larger" : VERDICT_SLOWER)
           : verdict == CHANGE_DOWN ? (is_size ? "smaller" : VERDICT_FASTER)
           : verdict == CHANGE_SAME ? VERDICT_SAME
                                    : VERDICT_INCONCLUSIVE;
}

static void compare_measure(const struct comparer *self, const json_t *base, const json_t *cell,
                            const char *measure) {
    size_t base_count, count;
    double *before = cell_positive_values(base, measure, &base_count);
    double *after = cell_positive_values(cell, measure, &count);
    struct change change =
        change_judge(before, base_count, after, count, self->asked->threshold, self->comparisons);
    json_t *row = findings_add(self->findings, self->asked->result, cell, measure,
                               verdict_of(change.verdict, measure), change.verdict == CHANGE_UP);
    findings_set_values(row, change.base, change.value);
    findings_set_ratio(row, change.ratio, change.low, change.high);
    json_object_update_new(
        row,
        json_pack("{sI sI so?}", "base_samples", (json_int_t)base_count, "new_samples",
                  (json_int_t)count, "samples_needed",
                  change.samples_needed ? json_integer((json_int_t)change.samples_needed) : NULL));
    if (change.samples_needed)
        findings_set_reason(row, "needs %zu samples of each, and has %zu and %zu",
                            change.samples_needed, base_count, count);
    else if (change.verdict == CHANGE_INCONCLUSIVE)
        findings_set_reason(row, "so near the threshold that it needs over %d samples of each",
                            STOPPING_MOST_SAMPLES);
    free(before);
    free(after);
}

static void add_status(const struct comparer *self, const json_t *cell, const char *verdict,
                       bool fails) {
    json_t *row =
        findings_add(self->findings, self->asked->result, cell, MEASURE_STATUS, verdict, fails);
    const char *reason = json_get_text(cell, "reason", "");
    if (fails || cell_is(cell, STATUS_OK))
        findings_set_reason(row, "%s", reason);
    else
        findings_set_reason(row, "%s%s%s", cell_status(cell), *reason ? ": " : "", reason);
}

static void compare_cell(const struct comparer *self, const json_t *base, const json_t *cell) {
    const json_t *result = self->asked->result;
    bool was_ok = cell_is(base, STATUS_OK);
    if (was_ok && !cell_is(cell, STATUS_OK)) {
        add_status(self, cell, cell_status(cell), true);
    } else if (!cell_is_timed(base) || (!cell_is_timed(cell) && !cell_is(cell, STATUS_OK))) {
        add_status(self, cell, cell_is_timed(cell) ? VERDICT_NEW : VERDICT_NOT_COMPARED, false);
    } else {
        for (size_t m = 0; m < COMPARISON_MEASURES; m++)
            if (has_measure(self, base, m))
                compare_measure(self, base, cell, comparison_measures[m]);
        if (cell_lost_accuracy(cell, base, result_datasets(result)))
            findings_set_values(findings_add(self->findings, result, cell, MEASURE_ACCURACY,
                                             VERDICT_LESS_ACCURATE, true),
                                json_get_number(base, "test_accuracy"),
                                json_get_number(cell, "test_accuracy"));
    }
}

static void compare_cells(const struct comparer *self) {
    const struct comparison *asked = self->asked;
    const char *key;
    json_t *cell;
    json_object_foreach (self->before, key, cell) {
        if (json_object_get(self->after, key))
            compare_cell(self, cell, json_object_get(self->after, key));
        else
            findings_add(self->findings, asked->base, cell, MEASURE_STATUS, VERDICT_MISSING,
                         cell_is(cell, STATUS_OK));
    }
    json_object_foreach (self->after, key, cell)
        if (!json_object_get(self->before, key))
            add_status(self, cell, VERDICT_NEW, false);
}

static void note_origin(json_t *findings, const char *role, const json_t *result) {
    char *machine = result_machine_name(result, NULL);
    findings_note(findings, "%s is commit %s, on %s, %s%s.", role, result_commit(result), machine,
                  json_get_text(result, "started", "undated"),
                  result_is_complete(result) ? "" : "; its sweep is unfinished");
    free(machine);
}

json_t *comparison_make(const struct comparison *comparison, struct error *error) {
    struct comparer self = {.asked = comparison};
    bool ok = ((self.before = result_index(comparison->base, error)) ||
               error_locate(error, comparison->base_name)) &&
              ((self.after = result_index(comparison->result, error)) ||
               error_locate(error, comparison->name)) &&
              survey(&self, error);
    if (ok) {
        self.comparisons += self.comparisons == 0;
        self.findings = findings_create(comparison->threshold);
        compare_cells(&self);
        findings_note(self.findings,
                      "Ratio is the new median over the base's. The 95%% intervals hold all at "
                      "once. A change needs its whole interval beyond %g%%, and \"same\" the "
                      "cell's own, narrower one inside it. Drift between the two sweeps is in no "
                      "interval.",
                      100 * comparison->threshold);
        note_origin(self.findings, "The base", comparison->base);
        note_origin(self.findings, "The new result", comparison->result);
    }
    json_decref(self.before);
    json_decref(self.after);
    return self.findings;
}
