#include "report/tallies.h"

#include <math.h>

static bool is_selected(const struct tally *tally, struct selection selection) {
    return strstr(selection.lists, tally->list) &&
           (!selection.phase || strcmp(tally->phase, selection.phase) == 0) &&
           (!selection.name || strstr(tally->name, selection.name));
}

struct selection tallies_timed(const struct cell *cell, const char *lists) {
    return (struct selection){lists, cell_timed_phase(cell), NULL};
}

void tallies_add(struct tally *sum, const struct tally *tally) {
    sum->calls += tally->calls;
    sum->time_s += fmax(0, tally->time_s);
    sum->bytes += tally->bytes;
}

struct tally tallies_sum(const struct profile *profile, struct selection selection) {
    struct tally sum = {0};
    FOR_EACH (tally, profile->tallies, profile->tally_count)
        if (is_selected(tally, selection))
            tallies_add(&sum, tally);
    return sum;
}

static int by_time(const void *left, const void *right) {
    const struct tally *a = left, *b = right;
    ORDER_BY(b->time_s, a->time_s);
    return strcmp(a->name, b->name);
}

struct tally *tallies_by_name(const struct profile *profile, struct selection selection,
                              size_t *count) {
    g_autoptr(GHashTable) names = intern_table();
    struct tally *sums = memory_zeroed(profile->tally_count, sizeof *sums);
    FOR_EACH (tally, profile->tallies, profile->tally_count) {
        if (!is_selected(tally, selection))
            continue;
        struct tally *sum = &sums[intern_number(names, tally->name)];
        if (!sum->name) {
            *sum = *tally;
            sum->calls = sum->time_s = sum->bytes = 0;
        }
        tallies_add(sum, tally);
    }
    qsort(sums, *count = g_hash_table_size(names), sizeof *sums, by_time);
    return sums;
}
