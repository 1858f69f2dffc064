#include "tuning/tuner.h"

#include "analysis/search.h"
#include "base/clock.h"
#include "cell/record.h"
#include "tuning/final.h"
#include "tuning/tunings.h"
#include "worker/protocol.h"

#include <math.h>

/* Of the time that is left after the first sample. */
#define SHARE_FOR_FINAL 0.3

struct stage {
    struct bench *bench;
    const struct plugin_option *options[MOST_OPTIONS]; /* those that it searches */
    size_t count;
    const struct setting *settled; /* the values that it starts from */
    double start_s, end_s;
};

/* An option that the cell sets stays as it is set. Returns the number of combinations. */
static double open_options(struct stage *stage, const struct plan_cell *planned,
                           enum option_tunes kind) {
    double combinations = 1;
    FOR_EACH (option, planned->plugin->options, planned->plugin->option_count) {
        if (option->tunes == kind && !settings_get(planned->params.options, option->name)) {
            stage->options[stage->count++] = option;
            combinations *= (double)option->choice_count;
        }
    }
    return combinations;
}

static double count_combinations(const struct plan_cell *planned, enum option_tunes kind) {
    return open_options(&(struct stage){0}, planned, kind);
}

bool tuner_check(const struct plan_cell *planned, struct error *error) {
    double tilings = count_combinations(planned, TUNES_TILING);
    double orderings = count_combinations(planned, TUNES_ORDERING);
    if (tilings * orderings == 1)
        return error_set(error,
                         "%s has no options that are left to tune; `mlpbench list` marks them",
                         planned->plugin->name);
    return fmax(tilings, orderings) <= SEARCH_MOST_COMBINATIONS ||
           error_set(error,
                     "%s has %.0f combinations to search, and the limit is %d; set some options",
                     planned->plugin->name, fmax(tilings, orderings), SEARCH_MOST_COMBINATIONS);
}

/* Those that differ from their defaults. */
static const struct setting *values_of(const struct stage *stage,
                                       const struct search_choice *choice) {
    const struct setting *values = stage->settled;
    for (size_t i = 0; i < stage->count; i++) {
        const struct plugin_option *option = stage->options[i];
        if (option->choices[choice->at[i]] != option->default_value)
            values = settings_with(values, option->name, option->choices[choice->at[i]]);
    }
    return values;
}

static double measure(void *user, const struct search_choice *choice) {
    const struct stage *stage = user;
    return bench_measure(stage->bench, values_of(stage, choice));
}

static double spent(void *user) {
    const struct stage *stage = user;
    return bench_is_over(stage->bench) || stage->end_s <= stage->start_s
               ? INFINITY
               : (clock_now_s() - stage->start_s) / (stage->end_s - stage->start_s);
}

static const struct setting *run_stage(struct bench *bench, enum option_tunes kind,
                                       const struct setting *settled, double end_s) {
    struct stage stage = {bench, .settled = settled, clock_now_s(), end_s};
    open_options(&stage, bench->planned, kind);
    struct search search = {stage.count, .measure = measure, .spent = spent, .user = &stage};
    for (size_t i = 0; i < stage.count; i++) {
        search.sizes[i] = stage.options[i]->choice_count;
        while (stage.options[i]->choices[search.start.at[i]] != stage.options[i]->default_value)
            search.start.at[i]++;
    }
    struct search_choice best = search_best(&search);
    return values_of(&stage, &best);
}

/* The stages share the time by the root of their sizes, since neither tries everything. */
static json_t *search_and_confirm(struct bench *bench, double deadline_s) {
    double sample_s = cell_median(bench->tried, MEASURE_WALL_S);
    double now_s = clock_now_s(), left_s = deadline_s - now_s;
    double searching_s = left_s - fmax(SHARE_FOR_FINAL * left_s, FINAL_LEAST_SAMPLES * sample_s);
    double tiling = sqrt(count_combinations(bench->planned, TUNES_TILING) - 1);
    double ordering = sqrt(count_combinations(bench->planned, TUNES_ORDERING) - 1);
    if (searching_s < 2 * FINAL_LEAST_ROUNDS * sample_s)
        return record_status(
            CELL_TIMEOUT,
            intern_format("its samples need a budget of %.0f s or more; raise it, or lower "
                          "train_samples",
                          ceil(bench->planned->params.stopping.budget_s - left_s +
                               2 * FINAL_LEAST_SAMPLES * sample_s)));
    const struct setting *values[FINAL_ENTRANTS] = {NULL};
    values[FINAL_TILED] =
        run_stage(bench, TUNES_TILING, NULL, now_s + searching_s * tiling / (tiling + ordering));
    values[FINAL_ORDERED] =
        run_stage(bench, TUNES_ORDERING, values[FINAL_TILED], now_s + searching_s);
    return final_run(bench, values, deadline_s);
}

static json_t *list_rejected(const struct bench *bench) {
    json_t *rejected = json_array();
    FOR_EACH (cell, bench->tried, bench->count)
        if (cell->status != CELL_OK && cell->tuned_values)
            json_array_append_new(
                rejected, json_pack("{so ss ss?}", "values", settings_to_json(cell->tuned_values),
                                    "status", cell->status_name, "reason", cell->reason));
    return rejected;
}

json_t *tuner_run(const struct plan_cell *planned, struct check_cache *cache, struct error *error) {
    AUTO(bench_free) struct bench bench = {planned, .cache = cache};
    double deadline_s = clock_now_s() + planned->params.stopping.budget_s;
    json_auto_t *outcome =
        bench_measure(&bench, NULL) > 0 ? search_and_confirm(&bench, deadline_s) : NULL;
    const struct cell *usual = bench.tried;
    *error = bench.error;
    if (bench_is_over(&bench))
        return NULL;
    json_t *tuning = json_pack(
        "{si so ss ss ss? sI so}", "format", TUNINGS_FORMAT, "subject", tunings_subject(planned),
        "tuned", clock_stamp_now().text, "status",
        cell_status_names[outcome || usual->status != CELL_OK ? usual->status : CELL_FAILED],
        "reason", usual->reason, "tried", (json_int_t)bench.count, "rejected",
        list_rejected(&bench));
    json_object_update(tuning, outcome);
    return tuning;
}
