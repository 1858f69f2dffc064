#include "sweep/diagnosis.h"

#include "cell/precision.h"
#include "check/mistakes.h"
#include "sweep/attempt.h"

static void add_line(json_t *diagnosis, const char *line) {
    if (line)
        json_array_append_new(json_object_get(diagnosis, "lines"), json_string(line));
}

/* Most shows in a fine precision, with several rows in a step, several steps and several units. */
static int clarity(const struct cell *cell) {
    const struct cell_params *params = &cell->params;
    bool is_reduced = precision_is_reduced(precision_named(params->precision));
    return 16 * (cell->status == CELL_WRONG && cell->sample_count == 0) + 8 * !is_reduced +
           4 * (params->hidden > 1) + 2 * (params->batch > 1) +
           (params->batch < params->train_samples);
}

/* "batch=1, and hidden=1": the values with which every cell passes. */
static const char *passing_values(const struct result *result, const char *variant) {
    const char *passing = "";
    g_autoptr(GHashTable) ruled_out = intern_table();
    for (int passes = 0; passes <= 1; passes++)
        FOR_EACH (key, keys, key_count)
            FOR_EACH (cell, result->cells, key->affects & AFFECTS_IDENTITY ? result->count : 0) {
                if (cell->params.variant != variant ||
                    !(passes ? cell->status == CELL_OK : cell_status_is_fault(cell->status)) ||
                    (key->affects & (AFFECTS_SEED | AFFECTS_SIZE) &&
                     strcmp(key->name, "hidden") != 0))
                    continue;
                const char *value =
                    intern_format("%s=%s", key->name,
                                  key->affects == AFFECTS_DATA ? cell->dataset.name
                                                               : params_text(&cell->params, key));
                if (g_hash_table_add(ruled_out, (void *)value) && passes)
                    passing = intern_join(passing, " or ", value);
            }
    return passing;
}

/* The plugin's weights after the first `rows` of the check's calls. False if it does not give any.
 */
static bool run_rows(struct sampler *sampler, const struct plan_cell *planned,
                     const struct check *check, uint32_t rows, struct weights *got) {
    struct check part = *check;
    part.count = MIN(rows, check->count);
    part.calls = rows / part.count;
    struct attempt attempt = {planned, &planned->workload, &part, .goal = ATTEMPT_CHECK_ONLY};
    struct error unused;
    bool ok = attempt_make(&attempt, sampler, &unused) && attempt.outcome == PROCESS_DONE;
    if (ok)
        weights_copy(got, &attempt.arrays.weights);
    return ok;
}

static void blame(json_t *diagnosis, const struct wrong_step *wrong, unsigned step, uint32_t call) {
    const char *tensors = check_name_tensors(wrong->checked.differing);
    add_line(diagnosis,
             intern_format("The first to differ is step %u (call %u of train_epoch, %u rows)%s%s.",
                           step, call + 1, wrong->step->count, *tensors ? ", in " : "", tensors));
    add_line(diagnosis, mistakes_worst_value(wrong));
    add_line(diagnosis, mistakes_likely_cause(wrong));
    json_object_update_new(diagnosis, json_pack("{si ss}", "step", step, "tensors", tensors));
}

/* A plugin can be stopped after any step of the first call, but then only after whole calls. Each
 * part is judged from the plugin's own weights before it, so that no earlier error is in it. */
static bool locate(json_t *diagnosis, const struct plan_cell *planned, const struct cell *cell) {
    AUTO(check_cache_free) struct check_cache cache = {0};
    AUTO(sampler_free) struct sampler sampler = {.cache = &cache};
    const struct check *check = check_cache_draw(&cache, &planned->workload, cell->check_draw);
    AUTO(weights_free) struct weights earlier = weights_clone(&check->start);
    AUTO(weights_free) struct weights before = weights_clone(&check->start);
    AUTO(weights_free) struct weights got = weights_clone(&check->start);
    uint32_t batch = planned->workload.batch;
    for (uint32_t done = 0, number = 1; done < check->calls * check->count;) {
        uint32_t rows = done < check->count ? MIN(batch, check->count - done) : check->count;
        if (!run_rows(&sampler, planned, check, done + rows, &got))
            return false;
        struct check step = {planned->workload,   1,           rows,
                             check->order + done, check->rate, .start = before};
        check_complete(&step);
        struct wrong_step wrong = {
            &step,
            &got,
            check_judge(&step, &got, precision_named(cell->params.precision)),
            done ? &earlier : NULL,
            done % check->count,
            rows <= batch};
        if (!wrong.checked.passed)
            blame(diagnosis, &wrong, number, done / check->count);
        weights_free(&step.expected);
        if (!wrong.checked.passed && rows > batch)
            add_line(diagnosis,
                     "The first call is right, so see what is kept from it, such as `order`.");
        if (!wrong.checked.passed)
            return true;
        weights_copy(&earlier, &before);
        weights_copy(&before, &got);
        done += rows;
        number += (rows + batch - 1) / batch;
    }
    return false;
}

json_t *diagnosis_make(const struct plan *plan, const struct result *result, const char *variant,
                       bool is_partial) {
    const struct cell *clearest = NULL, *passed = NULL;
    size_t faulty = 0, passing = 0;
    FOR_EACH (cell, result->cells, result->count) {
        if (cell->params.variant == variant && cell->status == CELL_OK && passing++ == 0)
            passed = cell;
        if (cell->params.variant == variant && cell_status_is_fault(cell->status) &&
            (faulty++ == 0 || clarity(cell) > clarity(clearest)))
            clearest = cell;
    }
    if (!clearest)
        return NULL;
    json_t *diagnosis =
        json_pack("{ss ss s[]}", "variant", variant, "cell", clearest->label, "lines");
    add_line(diagnosis,
             intern_format("%s fails %zu of %zu cells, such as %s (%s):", variant, faulty,
                           faulty + passing, clearest->label, clearest->status_name));
    bool is_before = clearest->status == CELL_WRONG && clearest->sample_count == 0 &&
                     !clearest->doubt && clearest->params.task == TASK_TRAIN;
    if (!is_before || !locate(diagnosis, &plan->cells[clearest - result->cells], clearest))
        add_line(diagnosis,
                 intern_format("%c%s.", g_ascii_toupper(*clearest->reason), clearest->reason + 1));
    if (is_partial)
        return diagnosis;
    const char *values = passing_values(result, variant);
    add_line(diagnosis, *values  ? intern_format("It passes wherever %s.", values)
                        : passed ? intern_format("One that passes is %s.", passed->label)
                                 : "No shape passes.");
    return diagnosis;
}
