#include "regression/rerun.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "cell/record.h"
#include "sweep/layout.h"
#include "sweep/rounds.h"
#include "sweep/sample.h"

/* A duel that has had its first look starts no further pair after this long. */
#define MOST_DUEL_S 600

struct result *rerun_cell(const struct plan_cell *planned, struct error *error) {
    struct plan_cell alone = *planned;
    alone.params.profiles = false;
    struct plugin plugin = *planned->plugin;
    plugin.next = NULL;
    struct plan plan = {.catalog.plugins = &plugin, .cells = &alone, .count = 1};
    struct store store = {.result = layout_new(&plan)};
    if (!rounds_run(&plan, &store, &(struct rounds_options){0}, error))
        result_free(&store.result);
    return store.result;
}

struct side {
    const char *name;
    const struct plan_cell *planned;
    struct cell cell;
    double train_s;
};

/* Leaves train_s NAN after an obstacle or an interrupt. */
static bool take_turn(struct side *side, struct check_cache *cache, const char **obstacle,
                      struct error *error) {
    bool ok = sample_add_to(&side->cell, side->planned, cache, &side->train_s, error);
    if (ok && !interrupt_signal() && !(side->train_s > 0))
        *obstacle = intern_format("the %s build gave no sound sample: %s", side->name,
                                  side->cell.reason ? side->cell.reason : "no time");
    return ok;
}

bool rerun_duel(struct duel *duel, const struct plan_cell *old, const struct plan_cell *planned,
                double threshold, size_t duels, const char **obstacle, struct error *error) {
    struct side sides[] = {{"old", old, {.record = json_object()}, 0},
                           {"new", planned, {.record = json_object()}, 0}};
    AUTO(check_cache_free) struct check_cache cache = {0};
    double started_s = clock_now_s();
    bool ok = true, goes_on = true;
    while (goes_on) {
        /* Each goes first in every other pair, so that a steady drift favours neither. */
        for (size_t turn = 0; goes_on && turn < 2; turn++) {
            struct side *side = &sides[(turn + duel->pairs) % 2];
            ok = take_turn(side, &cache, obstacle, error);
            goes_on = ok && side->train_s > 0 && !interrupt_signal();
        }
        goes_on = goes_on && duel_add(duel, sides[0].train_s, sides[1].train_s, threshold, duels) &&
                  (duel->pairs < DUEL_LEAST_PAIRS || clock_now_s() - started_s < MOST_DUEL_S);
    }
    record_release(&sides[0].cell);
    record_release(&sides[1].cell);
    return ok;
}
