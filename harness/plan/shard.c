#include "plan/shard.h"

struct group {
    size_t number, size;
    struct checksum name;
};

const char *shard_group(const struct cell_params *params, bool splits) {
    /* This text decides a cell's shard, so an unfinished shard resumes only while it stays. */
    json_auto_t *group =
        params_describe(params, splits ? AFFECTS_IDENTITY : AFFECTS_SETTING, false);
    return intern_take(json_to_key(group));
}

size_t shard_count_groups(const struct plan *plan, bool splits) {
    g_autoptr(GHashTable) numbers = intern_table();
    FOR_EACH (cell, plan->cells, plan->count)
        intern_number(numbers, shard_group(&cell->params, splits));
    return g_hash_table_size(numbers);
}

/* The checksums scatter equal ones, so that no shard gets all of a slow variant. */
static int largest_first(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    ORDER_BY(b->size, a->size);
    return strcmp(a->name.hex, b->name.hex);
}

size_t *shard_assign(const struct plan *plan, struct sharding sharding) {
    g_autoptr(GHashTable) known = intern_table();
    g_autofree struct group *groups = memory_zeroed(plan->count, sizeof *groups);
    g_autofree size_t *loads = memory_zeroed(sharding.count, sizeof *loads);
    g_autofree size_t *homes = memory_zeroed(plan->count, sizeof *homes);
    size_t *numbers = memory_zeroed(plan->count, sizeof *numbers);
    for (size_t i = 0; i < plan->count; i++) {
        const char *name = shard_group(&plan->cells[i].params, sharding.splits);
        numbers[i] = intern_number(known, name);
        groups[numbers[i]] = (struct group){numbers[i], groups[numbers[i]].size + 1,
                                            checksum_of_bytes(name, strlen(name))};
    }
    size_t count = g_hash_table_size(known);
    qsort(groups, count, sizeof *groups, largest_first);
    FOR_EACH (group, groups, count) {
        size_t lightest = 0;
        for (size_t shard = 1; shard < sharding.count; shard++)
            lightest = loads[shard] < loads[lightest] ? shard : lightest;
        loads[lightest] += group->size;
        homes[group->number] = lightest;
    }
    FOR_EACH (number, numbers, plan->count)
        *number = homes[*number];
    return numbers;
}

json_t *shard_describe(const struct plan *plan, struct sharding sharding) {
    json_auto_t *positions = json_object();
    FOR_EACH (cell, plan->cells, plan->count)
        json_object_set_new(positions, shard_group(&cell->params, true),
                            json_integer(cell - plan->cells));
    g_autofree char *text = json_to_key(positions);
    return json_pack("{s[] sI sb ss}", "held", "count", (json_int_t)sharding.count, "split",
                     sharding.splits, "sweep", checksum_of_bytes(text, strlen(text)).hex);
}

void shard_keep(struct plan *plan, struct sharding sharding, size_t index) {
    g_autofree size_t *homes = shard_assign(plan, sharding);
    size_t kept = 0;
    plan->shards = shard_describe(plan, sharding);
    json_array_append_new(json_object_get(plan->shards, "held"), json_integer((json_int_t)index));
    for (size_t i = 0; i < plan->count; i++)
        if (homes[i] == index)
            plan->cells[kept++] = plan->cells[i];
    plan->count = kept;
}
