#include "regression/rerun.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/result.h"
#include "sweep/layout.h"
#include "sweep/rounds.h"
#include "sweep/sample.h"
#include "sweep/sample_record.h"

#include <math.h>
#include <stdlib.h>

/* A duel that has had its first look starts no further pair after this long. */
#define MOST_DUEL_S 600

struct plan_cell rerun_with_plugin(const struct plan_cell *planned, struct plugin *old) {
    struct plan_cell cell = *planned;
    size_t i;
    json_t *option;
    cell.plugin = old;
    cell.options = json_copy(planned->options);
    json_array_foreach (old->options, i, option) {
        const char *name = json_get_text(option, "name", "");
        const json_t *tuned = json_object_get(json_object_get(planned->tuning, "values"), name);
        if (!json_object_get(planned->params, name) &&
            !(tuned && json_contains(json_object_get(option, "values"), tuned)))
            json_object_set(cell.options, name, json_object_get(option, "default"));
    }
    return cell;
}

static void ignore(void *user, const struct rounds *rounds, enum rounds_event event,
                   const json_t *cell) {
    (void)user, (void)rounds, (void)event, (void)cell;
}

json_t *rerun_cell(const struct plan_cell *planned, struct error *error) {
    struct plan_cell alone = *planned;
    alone.controls.profile = false;
    struct plan plan = {.cells = &alone, .count = 1};
    struct store store = {.result = layout_new(&plan)};
    bool ok = rounds_run(&plan, &store, &(struct rounds_options){.observe = ignore}, error);
    json_t *cell = ok ? json_incref(json_array_get(result_cells(store.result), 0)) : NULL;
    store_close(&store);
    return cell;
}

struct side {
    const char *name;
    const struct plan_cell *planned;
    json_t *cell; /* only for the sampler, which looks in it for the check that was passed */
    double train_s;
};

/* Leaves train_s NAN after an obstacle or an interrupt. */
static bool take_turn(struct side *side, struct memo *memo, char **obstacle, struct error *error) {
    struct sampler sampler = {0};
    struct sample sample;
    bool ok = sampler_take(&sampler, side->planned, side->cell, memo, &sample, error);
    bool is_checked = sample.record && !json_object_get(sample.members, "departure");
    char *fault = is_checked ? sample_record_fault(sample.record, &side->planned->workload) : NULL;
    side->train_s = fault ? NAN : json_get_number(sample.record, "train_s");
    if (sample.members && !(side->train_s > 0))
        *obstacle = text_format("the %s build gave no sound sample: %s", side->name,
                                fault ? fault : json_get_text(sample.members, "reason", "no time"));
    json_object_update_new(side->cell, sample.members);
    json_decref(sample.record);
    sampler_free(&sampler);
    free(fault);
    return ok;
}

bool rerun_duel(struct duel *duel, const struct plan_cell *old, const struct plan_cell *planned,
                double threshold, size_t duels, char **obstacle, struct error *error) {
    struct side sides[] = {{"old", old, json_object(), 0}, {"new", planned, json_object(), 0}};
    struct memo memo = {0};
    double started_s = clock_now_s();
    bool ok = true, goes_on = true;
    while (goes_on) {
        /* Each goes first in every other pair, so that a steady drift favours neither. */
        for (size_t turn = 0; goes_on && turn < 2; turn++) {
            struct side *side = &sides[(turn + duel->pairs) % 2];
            ok = take_turn(side, &memo, obstacle, error);
            goes_on = ok && side->train_s > 0 && !interrupt_signal();
        }
        goes_on = goes_on && duel_add(duel, sides[0].train_s, sides[1].train_s, threshold, duels) &&
                  (duel->pairs < DUEL_LEAST_PAIRS || clock_now_s() - started_s < MOST_DUEL_S);
    }
    json_decref(sides[0].cell);
    json_decref(sides[1].cell);
    memo_free(&memo);
    return ok;
}
