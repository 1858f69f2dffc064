#include "base/memory.h"
#include "results/cell.h"
#include "results/fingerprint.h"
#include "results/result.h"
#include "sweep/layout.h"
#include "sweep/shard.h"

#include <stdlib.h>
#include <string.h>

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

/* Puts each old cell in the place that `fresh` has for it. */
static bool carry_cells_over(const json_t *result, json_t *fresh, const struct plan *plan,
                             struct error *error) {
    json_t *taken = json_object(), *cell;
    size_t i;
    bool ok = true;
    json_array_foreach (result_cells(result), i, cell) {
        char *key = json_to_key(cell_params(cell));
        const json_t *position = json_object_get(plan->positions, key);
        ok = position && !json_object_get(taken, key);
        json_object_set_new(taken, key, json_true());
        free(key);
        if (!ok) {
            char *label = cell_label(cell, result_datasets(result));
            error_format(error,
                         "it has the cell '%s', which this sweep does not name; give the "
                         "same sweep file and keys as before",
                         label);
            free(label);
            break;
        }
        size_t index = (size_t)json_integer_value(position);
        if (cell_is(cell, STATUS_PENDING) && json_object_get(cell, "tuning") &&
            !json_equal(json_object_get(json_object_get(cell, "tuning"), "values"),
                        json_object_get(plan->cells[index].tuning, "values"))) {
            ok = error_set(error, "the tuning of %s has changed, and one cell must not mix two",
                           cell_variant(cell));
            break;
        }
        if (cell_is(cell, STATUS_PENDING))
            json_object_set_new(cell, "controls", controls_describe(&plan->cells[index].controls));
        json_array_set(result_cells(fresh), index, cell);
    }
    json_decref(taken);
    return ok;
}

/* A merged result may go on as a whole sweep. */
static bool same_shard(const json_t *result, const struct plan *plan, struct error *error) {
    const json_t *shards = json_object_get(result, "shards"),
                 *held = json_object_get(shards, "held");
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

static bool stays_on_its_machine(const json_t *result, const json_t *machine, struct error *error) {
    bool ok = fingerprint_same_machine(result_machine(result, NULL), machine, error);
    size_t i;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        if (ok && cell_is(cell, STATUS_PENDING))
            ok = fingerprint_same_machine(result_machine(result, cell), machine, error);
    return ok;
}

/* A scheduler may give a shard another node each time. What is finished keeps the machine that it
 * ran on, and a family that was begun elsewhere starts again, so that no ratio spans two cards.
 * Returns how many samples that drops. */
static size_t move_here(const json_t *result, json_t *fresh, const struct plan *plan) {
    bool splits = json_is_true(json_object_get(json_object_get(result, "shards"), "split"));
    size_t i, count, dropped = 0, *families = shard_number_families(plan, splits, &count);
    bool *is_unfinished = memory_zeroed(count, sizeof *is_unfinished);
    json_t *blank = layout_new(plan), *cell;
    struct error unused;
    json_array_foreach (result_cells(fresh), i, cell)
        is_unfinished[families[i]] |= cell_is(cell, STATUS_PENDING);
    json_array_foreach (result_cells(fresh), i, cell) {
        json_t *machine = result_machine(result, cell);
        if (fingerprint_same_machine(machine, result_machine(fresh, NULL), &unused))
            continue;
        if (is_unfinished[families[i]]) {
            dropped += json_array_size(cell_samples(cell));
            json_array_set(result_cells(fresh), i, json_array_get(result_cells(blank), i));
        } else {
            json_object_set(cell, "machine", machine);
        }
    }
    json_decref(blank);
    free(is_unfinished);
    free(families);
    return dropped;
}

bool layout_resume(json_t *result, const struct plan *plan, size_t *dropped_samples,
                   struct error *error) {
    json_t *fresh = layout_new(plan);
    bool may_move = json_object_get(result, "shards") != NULL;
    bool ok = same_shard(result, plan, error) &&
              (may_move || stays_on_its_machine(result, result_machine(fresh, NULL), error)) &&
              same_files(result, fresh, "plugins", error) &&
              same_files(result, fresh, "datasets", error) &&
              carry_cells_over(result, fresh, plan, error);
    *dropped_samples = ok && may_move ? move_here(result, fresh, plan) : 0;
    if (ok) {
        if (may_move)
            json_object_set(result, "machine", result_machine(fresh, NULL));
        json_object_del(result, "shards");
        json_object_del(result, "finished");
        json_object_set(result, "cells", result_cells(fresh));
        json_object_set_new(result, "complete", json_false());
        json_object_update_missing(result, fresh);
        json_object_update_missing(json_ensure_object(result, "plugins"),
                                   json_object_get(fresh, "plugins"));
        json_object_update_missing(json_ensure_object(result, "datasets"), result_datasets(fresh));
    }
    json_decref(fresh);
    return ok;
}
