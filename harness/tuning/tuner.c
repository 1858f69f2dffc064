#include "tuning/tuner.h"

#include "analysis/search.h"
#include "base/clock.h"
#include "results/cell.h"
#include "sweep/tunings.h"
#include "tuning/final.h"

#include <math.h>
#include <string.h>

/* Of the time that is left after the first sample. */
#define SHARE_FOR_FINAL 0.3

struct stage {
    struct bench *bench;
    json_t *options; /* those that it searches */
    json_t *settled; /* the values that it starts from */
    double start_s, end_s;
};

/* A new array. An option that the cell sets stays as it is set. */
static json_t *open_options(const struct plan_cell *planned, const char *kind) {
    json_t *options = json_array(), *option;
    size_t i;
    json_array_foreach (planned->plugin->options, i, option)
        if (strcmp(json_get_text(option, "tunes", ""), kind) == 0 &&
            !json_object_get(planned->params, json_get_text(option, "name", "")))
            json_array_append(options, option);
    return options;
}

static json_t *choices_of(const json_t *options, size_t i) {
    return json_object_get(json_array_get(options, i), "values");
}

static double count_combinations(const struct plan_cell *planned, const char *kind) {
    json_t *options = open_options(planned, kind);
    double count = 1;
    for (size_t i = 0; i < json_array_size(options); i++)
        count *= (double)json_array_size(choices_of(options, i));
    json_decref(options);
    return count;
}

bool tuner_check(const struct plan_cell *planned, struct error *error) {
    double tilings = count_combinations(planned, PLUGIN_TILING);
    double orderings = count_combinations(planned, PLUGIN_ORDERING);
    if (tilings * orderings == 1)
        return error_set(error,
                         "%s has no options that are left to tune; `mlpbench list` marks them",
                         planned->plugin->name);
    return fmax(tilings, orderings) <= SEARCH_MOST_COMBINATIONS ||
           error_set(error,
                     "%s has %.0f combinations to search, and the limit is %d; set some options",
                     planned->plugin->name, fmax(tilings, orderings), SEARCH_MOST_COMBINATIONS);
}

/* A new object with those that differ from their defaults. */
static json_t *values_of(const struct stage *stage, const struct search_choice *choice) {
    json_t *values = json_copy(stage->settled), *option;
    size_t i;
    json_array_foreach (stage->options, i, option) {
        json_t *value = json_array_get(choices_of(stage->options, i), choice->at[i]);
        if (!json_equal(value, json_object_get(option, "default")))
            json_object_set(values, json_get_text(option, "name", ""), value);
    }
    return values;
}

static double measure(void *user, const struct search_choice *choice) {
    const struct stage *stage = user;
    json_t *values = values_of(stage, choice);
    double seconds = bench_measure(stage->bench, values);
    json_decref(values);
    return seconds;
}

static double spent(void *user) {
    const struct stage *stage = user;
    return bench_is_over(stage->bench) || stage->end_s <= stage->start_s
               ? INFINITY
               : (clock_now_s() - stage->start_s) / (stage->end_s - stage->start_s);
}

static json_t *run_stage(struct bench *bench, const char *kind, json_t *settled, double end_s) {
    struct stage stage = {bench, open_options(bench->planned, kind), settled, clock_now_s(), end_s};
    struct search search = {json_array_size(stage.options), .measure = measure, .spent = spent,
                            .user = &stage};
    for (size_t i = 0; i < search.count; i++) {
        const json_t *usual = json_object_get(json_array_get(stage.options, i), "default");
        search.sizes[i] = json_array_size(choices_of(stage.options, i));
        while (!json_equal(json_array_get(choices_of(stage.options, i), search.start.at[i]), usual))
            search.start.at[i]++;
    }
    struct search_choice best = search_best(&search);
    json_t *values = values_of(&stage, &best);
    json_decref(stage.options);
    return values;
}

/* The stages share the time by the root of their sizes, since neither tries everything. */
static json_t *search_and_confirm(struct bench *bench, json_t *defaults, double deadline_s) {
    const json_t *first = json_array_get(cell_samples(bench_cell(bench, defaults)), 0);
    double sample_s = json_get_number(first, "wall_s");
    double now_s = clock_now_s(), left_s = deadline_s - now_s;
    double searching_s = left_s - fmax(SHARE_FOR_FINAL * left_s, FINAL_LEAST_SAMPLES * sample_s);
    double tiling = sqrt(count_combinations(bench->planned, PLUGIN_TILING) - 1);
    double ordering = sqrt(count_combinations(bench->planned, PLUGIN_ORDERING) - 1);
    if (searching_s < 2 * FINAL_LEAST_ROUNDS * sample_s)
        return json_pack(
            "{ss so}", "status", STATUS_TIMEOUT, "reason",
            json_sprintf("its samples need a budget of %.0f s or more; raise it, or lower "
                         "train_samples",
                         ceil(bench->planned->controls.stopping.budget_s - left_s +
                              2 * FINAL_LEAST_SAMPLES * sample_s)));
    json_t *values[FINAL_ENTRANTS] = {defaults};
    values[FINAL_TILED] = run_stage(bench, PLUGIN_TILING, defaults,
                                    now_s + searching_s * tiling / (tiling + ordering));
    values[FINAL_ORDERED] =
        run_stage(bench, PLUGIN_ORDERING, values[FINAL_TILED], now_s + searching_s);
    json_t *outcome = final_run(bench, values, deadline_s);
    json_decref(values[FINAL_TILED]);
    json_decref(values[FINAL_ORDERED]);
    return outcome;
}

static json_t *list_rejected(const struct bench *bench) {
    json_t *rejected = json_array(), *cell;
    const char *key;
    json_object_foreach (bench->cells, key, cell)
        if (!cell_is(cell, STATUS_OK) && json_object_size(json_object_get(cell, "values")) > 0)
            json_array_append_new(rejected, json_pack("{sO ss sO?}", "values",
                                                      json_object_get(cell, "values"), "status",
                                                      cell_status(cell), "reason",
                                                      json_object_get(cell, "reason")));
    return rejected;
}

json_t *tuner_run(const struct plan_cell *planned, const char *machine, struct error *error) {
    struct bench bench = {.planned = planned};
    double deadline_s = clock_now_s() + planned->controls.stopping.budget_s;
    json_t *defaults = json_object(), *tuning = NULL;
    json_t *outcome = bench_measure(&bench, defaults) > 0
                          ? search_and_confirm(&bench, defaults, deadline_s)
                          : NULL;
    const json_t *usual = bench_cell(&bench, defaults);
    if (!bench_is_over(&bench)) {
        tuning =
            json_pack("{si so ss ss sO? sI so}", "format", TUNINGS_FORMAT, "subject",
                      tunings_subject(planned, machine), "tuned", clock_stamp_now().text, "status",
                      outcome || !cell_is(usual, STATUS_OK) ? cell_status(usual) : STATUS_FAILED,
                      "reason", json_object_get(usual, "reason"), "tried",
                      (json_int_t)json_object_size(bench.cells), "rejected", list_rejected(&bench));
        json_object_update(tuning, outcome);
    }
    *error = bench.error;
    json_decref(outcome);
    json_decref(defaults);
    bench_free(&bench);
    return tuning;
}
