#include "plan/shard.h"
#include "results/fingerprint.h"
#include "sweep/layout.h"

/* Every entry of the result's table `what` must still be there, with the same checksum. */
static bool same_files(const json_t *then, const json_t *now, const char *what,
                       struct error *error) {
    const char *key;
    json_t *was;
    json_object_foreach (json_object_get(then, what), key, was) {
        const json_t *is = json_object_get(json_object_get(now, what), key);
        if (!json_equal(json_object_get(was, "checksum"), json_object_get(is, "checksum")))
            return error_set(error, "the %.*s %s has changed, or is no longer in the sweep",
                             (int)strlen(what) - 1, what, json_get_text(was, "name", key));
    }
    return true;
}

static bool cells_can_go_on(const struct result *old, const struct result *fresh,
                            struct error *error) {
    FOR_EACH (cell, old->cells, old->count) {
        const struct cell *planned = result_find(fresh, cell->key);
        bool is_pending = cell->status == CELL_PENDING;
        if (!planned || result_find(old, cell->key) != cell)
            return error_set(error,
                             "it has the cell '%s', which this sweep does not name; give the "
                             "same sweep file and keys as before",
                             cell->label);
        if (is_pending && cell->is_tuned &&
            (!planned->is_tuned || cell->tuned_values != planned->tuned_values))
            return error_set(error, "the tuning of %s has changed, and one cell must not mix two",
                             cell->params.variant);
        if (is_pending && !old->shards &&
            !fingerprint_same_machine(cell->machine, fresh->machine, error))
            return false;
    }
    return true;
}

/* A merged result may go on as a whole sweep. */
static bool same_shard(const json_t *shards, const struct plan *plan, struct error *error) {
    const json_t *held = json_object_get(shards, "held");
    if (plan->shards ? json_equal(shards, plan->shards) : json_array_size(held) != 1)
        return true;
    if (json_array_size(held) != 1)
        return error_set(error, "it is not a shard; leave out --shard");
    return error_set(error,
                     "it is shard %.0f/%.0f%s of a sweep; give that --shard, and the same "
                     "sweep file and keys as before",
                     json_number_value(json_array_get(held, 0)), json_get_number(shards, "count"),
                     json_is_true(json_object_get(shards, "split")) ? " with --split" : "");
}

/* Puts the old cells in the places that `fresh` has for them, and returns how many samples that
 * drops.
 *
 * A scheduler may give a shard another node each time. What is finished keeps the machine that it
 * ran on, and a group that was begun elsewhere starts again, so that no ratio spans two cards. */
static size_t carry_cells_over(const struct result *old, const struct result *fresh) {
    bool splits = json_is_true(json_object_get(old->shards, "split"));
    g_autoptr(GHashTable) unfinished = intern_table();
    size_t dropped = 0;
    struct error unused;
    FOR_EACH (planned, fresh->cells, fresh->count) {
        const struct cell *cell = result_find(old, planned->key);
        if ((cell ? cell : planned)->status == CELL_PENDING)
            g_hash_table_add(unfinished, (void *)shard_group(&planned->params, splits));
    }
    FOR_EACH (cell, old->cells, old->count) {
        const struct cell *planned = result_find(fresh, cell->key);
        bool has_moved =
            old->shards && !fingerprint_same_machine(cell->machine, fresh->machine, &unused);
        if (has_moved && g_hash_table_contains(unfinished, shard_group(&cell->params, splits))) {
            dropped += cell->sample_count;
            continue;
        }
        json_t *record = json_copy(cell->record);
        if (has_moved)
            json_object_set(record, "machine", (json_t *)cell->machine);
        if (cell->status == CELL_PENDING)
            json_object_set(record, "controls", json_object_get(planned->record, "controls"));
        json_object_set(json_object_get(record, "controls"), "profile",
                        json_object_get(json_object_get(planned->record, "controls"), "profile"));
        json_array_set_new(json_object_get(fresh->document, "cells"),
                           (size_t)(planned - fresh->cells), record);
    }
    return dropped;
}

bool layout_resume(struct result **result, const struct plan *plan, size_t *dropped_samples,
                   struct error *error) {
    static const char *const renewed[] = {"cells", "complete", "shards", "finished", "plugins"};
    const struct result *old = *result;
    AUTO(result_free) struct result *fresh = layout_new(plan);
    if (!same_shard(old->shards, plan, error) ||
        !(old->shards || fingerprint_same_machine(old->machine, fresh->machine, error)) ||
        !same_files(old->document, fresh->document, "plugins", error) ||
        !same_files(old->document, fresh->document, "datasets", error) ||
        !cells_can_go_on(old, fresh, error))
        return false;
    *dropped_samples = carry_cells_over(old, fresh);
    json_t *document = json_copy(old->document);
    FOR_EACH (name, renewed, COUNT_OF(renewed))
        json_object_del(document, *name);
    if (old->shards)
        json_object_del(document, "machine");
    json_object_update_missing(document, fresh->document);
    json_object_update_missing(json_ensure_object(document, "datasets"),
                               json_object_get(fresh->document, "datasets"));
    result_free(result);
    *result = result_parse(document);
    return true;
}
