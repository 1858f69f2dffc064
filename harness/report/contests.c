#include "report/contests.h"

#include <math.h>

static void *arena_of(const struct report_entry *entry) {
    return (void *)intern_format("%zu %u %u", entry->setting, entry->params->batch,
                                 cell_ran_on_gpu(entry->cell) ? 0 : entry->params->threads);
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

struct contests contests_find(const struct report *report, enum cell_task task) {
    GHashTable *arenas = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) named = intern_table();
    struct contests all = {.rivals_by_arena = arenas};
    FOR_EACH (entry, report->entries, report->timed_count) {
        if (!cell_is_comparable(entry->cell) || !entry->cell->is_peer ||
            entry->params->task != task)
            continue;
        if (!g_hash_table_contains(arenas, arena_of(entry)))
            g_hash_table_insert(arenas, arena_of(entry), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(arenas, arena_of(entry)), entry);
        if (g_hash_table_add(named, (void *)entry->params->variant))
            APPEND(all.peers, all.peer_count) = entry->params->variant;
    }
    if (all.peers)
        qsort(all.peers, all.peer_count, sizeof *all.peers, by_name);
    FOR_EACH (entry, report->entries, report->timed_count) {
        const struct cell *cell = entry->cell;
        GPtrArray *rivals = g_hash_table_lookup(arenas, arena_of(entry));
        if (rivals && cell_is_comparable(cell) && !cell->is_peer && !cell->rung &&
            !entry->is_claimed)
            APPEND(all.items, all.count) = (struct contest){entry, rivals, cell_ran_on_gpu(cell)};
    }
    return all;
}

void contests_free(struct contests *all) {
    free(all->items);
    free(all->peers);
    g_hash_table_unref(all->rivals_by_arena);
}

const struct report_entry *contest_fastest(const struct contest *contest, const char *peer,
                                           const char *precision) {
    const struct report_entry *best = NULL;
    for (size_t i = 0; i < contest->rivals->len; i++) {
        const struct report_entry *rival = contest->rivals->pdata[i];
        if ((!peer || rival->params->variant == peer) &&
            (!precision || rival->params->precision == precision) &&
            (!best || rival->time.median < best->time.median))
            best = rival;
    }
    return best;
}

double contest_lead(const struct contest *contest, const struct report_entry *rival) {
    return rival ? rival->time.median / contest->entry->time.median : NAN;
}

GPtrArray *contests_choose(const struct contests *all,
                           const char *(*group_of)(const struct contests *,
                                                   const struct contest *)) {
    g_autoptr(GHashTable) numbers = intern_table();
    g_autofree const char **groups = memory_zeroed(all->count, sizeof *groups);
    g_autofree size_t *sizes = memory_zeroed(all->count, sizeof *sizes);
    for (size_t i = 0; i < all->count; i++)
        if ((groups[i] = group_of(all, &all->items[i])))
            sizes[intern_number(numbers, groups[i])]++;
    const char *chosen = NULL;
    size_t best = 0;
    for (size_t i = 0; i < all->count; i++) {
        size_t merit =
            groups[i] ? sizes[intern_number(numbers, groups[i])] + all->items[i].on_gpu * all->count
                      : 0;
        if (merit > best) {
            best = merit;
            chosen = groups[i];
        }
    }
    GPtrArray *group = g_ptr_array_new();
    for (size_t i = 0; chosen && i < all->count; i++)
        if (groups[i] == chosen)
            g_ptr_array_add(group, &all->items[i]);
    return group;
}
