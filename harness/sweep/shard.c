#include "sweep/shard.h"

#include "base/memory.h"
#include "base/text.h"
#include "results/keys.h"

#include <stdlib.h>
#include <string.h>

struct family {
    size_t number, size;
    struct checksum name;
};

static struct checksum family_name(const struct plan_cell *cell, bool splits) {
    json_t *shared = json_object(), *value;
    const char *name;
    json_object_foreach (cell->params, name, value) {
        const struct key *key = plugin_option(cell->plugin, name) ? NULL : keys_find(name);
        if (splits || (key && key->role == KEY_WORKLOAD && strcmp(name, "batch") != 0))
            json_object_set(shared, name, value);
    }
    char *text = json_to_key(shared);
    struct checksum checksum = checksum_of_bytes(text, strlen(text));
    free(text);
    json_decref(shared);
    return checksum;
}

size_t *shard_number_families(const struct plan *plan, bool splits, size_t *family_count) {
    size_t *numbers = memory_zeroed(plan->count, sizeof *numbers);
    json_t *known = json_object();
    for (size_t i = 0; i < plan->count; i++)
        numbers[i] = json_number_key(known, family_name(&plan->cells[i], splits).hex);
    *family_count = json_object_size(known);
    json_decref(known);
    return numbers;
}

/* The checksums scatter equal ones, so that no shard gets all of a slow variant. */
static int largest_first(const void *left, const void *right) {
    const struct family *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : strcmp(a->name.hex, b->name.hex);
}

size_t *shard_assign(const struct plan *plan, struct sharding sharding) {
    size_t count, *numbers = shard_number_families(plan, sharding.splits, &count);
    struct family *families = memory_zeroed(count, sizeof *families);
    size_t *loads = memory_zeroed(sharding.count, sizeof *loads);
    size_t *homes = memory_zeroed(count, sizeof *homes);
    for (size_t i = 0; i < plan->count; i++)
        families[numbers[i]] = (struct family){numbers[i], families[numbers[i]].size + 1,
                                               family_name(&plan->cells[i], sharding.splits)};
    qsort(families, count, sizeof *families, largest_first);
    for (const struct family *family = families; family < families + count; family++) {
        size_t lightest = 0;
        for (size_t shard = 1; shard < sharding.count; shard++)
            lightest = loads[shard] < loads[lightest] ? shard : lightest;
        loads[lightest] += family->size;
        homes[family->number] = lightest;
    }
    for (size_t i = 0; i < plan->count; i++)
        numbers[i] = homes[numbers[i]];
    free(families);
    free(loads);
    free(homes);
    return numbers;
}

json_t *shard_describe(const struct plan *plan, struct sharding sharding) {
    char *cells = json_to_key(plan->positions);
    struct checksum sweep = checksum_of_bytes(cells, strlen(cells));
    free(cells);
    return json_pack("{s[] sI sb ss}", "held", "count", (json_int_t)sharding.count, "split",
                     sharding.splits, "sweep", sweep.hex);
}

void shard_keep(struct plan *plan, struct sharding sharding, size_t index) {
    size_t *homes = shard_assign(plan, sharding), kept = 0;
    plan->shards = shard_describe(plan, sharding);
    json_array_append_new(json_object_get(plan->shards, "held"), json_integer((json_int_t)index));
    json_object_clear(plan->positions);
    for (size_t i = 0; i < plan->count; i++) {
        struct plan_cell cell = plan->cells[i];
        if (homes[i] != index) {
            plan_cell_release(&cell);
            continue;
        }
        char *key = json_to_key(cell.params);
        json_object_set_new(plan->positions, key, json_integer((json_int_t)kept));
        free(key);
        cell.position_in_sweep = i;
        plan->cells[kept++] = cell;
    }
    plan->count = kept;
    free(homes);
}
