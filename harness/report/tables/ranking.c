/* The variants that did the same work, from the fastest down, and then those that got no time. */
#include "report/tables/ranking.h"

#include "analysis/gap.h"
#include "report/notes.h"

#include <math.h>

/* Two builds of one source can differ by this much, by where their code happens to lie. */
#define LEAST_GAP 0.01

/* The cells of one machine, workload and number of cores. */
struct race {
    const struct report_entry **entries; /* the ranked ones first */
    size_t count, ranked_count, order;
    bool has_rivals;
};

struct races {
    struct race *items; /* the largest first */
    size_t count;
};

static bool is_ranked(const struct report_entry *entry) {
    return cell_is_comparable(entry->cell) && entry->time.median > 0;
}

static int compare_entries(const void *left, const void *right) {
    const struct report_entry *a = *(const struct report_entry *const *)left;
    const struct report_entry *b = *(const struct report_entry *const *)right;
    ORDER_BY(is_ranked(b), is_ranked(a));
    if (is_ranked(a))
        ORDER_BY(a->time.median, b->time.median);
    return strcmp(a->series_name, b->series_name);
}

static int compare_races(const void *left, const void *right) {
    const struct race *a = left, *b = right;
    ORDER_BY(b->has_rivals, a->has_rivals);
    ORDER_BY(b->count, a->count);
    ORDER_BY(a->entries[0]->setting, b->entries[0]->setting);
    ORDER_BY(a->entries[0]->batch, b->entries[0]->batch);
    ORDER_BY(a->order, b->order);
    return 0;
}

/* A cell with no time only joins a race. If it was skipped, it does not make one of it. */
static void enter(struct races *races, GHashTable *places, const struct report_entry *entry) {
    const char *name = cell_group(entry->cell, AFFECTS_WORKLOAD | AFFECTS_CORES);
    if (entry->is_claimed || (!is_ranked(entry) && !g_hash_table_contains(places, name)))
        return;
    size_t place = intern_number(places, name);
    if (!races->items || place == races->count)
        APPEND(races->items, races->count) = (struct race){.order = place};
    struct race *race = &races->items[place];
    APPEND(race->entries, race->count) = entry;
    race->ranked_count += is_ranked(entry);
    race->has_rivals |= entry->params->variant != race->entries[0]->params->variant &&
                        entry->cell->status != CELL_SKIPPED;
}

static struct races find_races(const struct report *report) {
    g_autoptr(GHashTable) places = intern_table();
    struct races races = {0};
    for (int pass = 0; pass < 2; pass++)
        FOR_EACH (entry, report->entries, report->count)
            if (is_ranked(entry) == (pass == 0))
                enter(&races, places, entry);
    FOR_EACH (entry, report->untimed, report->untimed_count)
        enter(&races, places, entry);
    FOR_EACH (race, races.items, races.count)
        qsort(race->entries, race->count, sizeof(struct report_entry *), compare_entries);
    if (races.items)
        qsort(races.items, races.count, sizeof *races.items, compare_races);
    return races;
}

static void free_races(struct races *races) {
    FOR_EACH (race, races->items, races->count)
        free(race->entries);
    free(races->items);
}

static enum gap gap_after(const struct race *race, size_t place) {
    size_t count, next_count;
    g_autofree double *times =
        cell_positive_values(race->entries[place]->cell, MEASURE_TRAIN_S, &count);
    g_autofree double *next =
        cell_positive_values(race->entries[place + 1]->cell, MEASURE_TRAIN_S, &next_count);
    return gap_between(times, count, next, next_count, LEAST_GAP, race->ranked_count - 1);
}

static void add_row(struct table *table, const struct race *race, size_t place) {
    static const char *const gaps[] = {"faster", "cannot be told apart",
                                       "cannot be told apart on 1 sample"};
    const struct report_entry *entry = race->entries[place];
    bool has_rank = place < race->ranked_count;
    table_add_row(table, place == 0);
    table_add_fixed(table, has_rank ? (double)place + 1 : NAN, 0, "");
    report_add_names(table, entry);
    if (!has_rank) {
        for (int column = 0; column < 4; column++)
            table_add_text(table, "%s", "");
        table_add_text(table, "not ranked: %s", entry->cell->status_name);
        return;
    }
    table_add_digits(table, entry->time.median, 3, "");
    notes_add_spread(table, entry);
    table_add_text(table, "%zu", entry->time.count);
    table_add_digits(table, entry->time.median / race->entries[0]->time.median, 3, "×");
    if (place + 1 < race->ranked_count)
        table_add_text(table, "%s", gaps[gap_after(race, place)]);
}

static void fill(struct table *table, const struct report *report) {
    AUTO(free_races) struct races races = find_races(report);
    FOR_EACH (race, races.items, races.count)
        for (size_t place = 0; race->has_rivals && place < race->count; place++)
            add_row(table, race, place);
    table_add_note(table,
                   "Each group did the same work with the same threads. Time is over its first "
                   "row's. A row is faster than the next if the gap is over %.0f%%, with 95%% "
                   "confidence for the whole group.",
                   100 * LEAST_GAP);
}

const struct exhibit exhibit_ranking_table = {
    .title = "Ranking by train time",
    .flags = EXHIBIT_PRINTED | EXHIBIT_OMISSIONS | EXHIBIT_OPEN,
    .columns = ">Rank|" REPORT_NAME_COLUMNS "|>Train (s)|>Spread|>n|>Time|Against the next",
    .fill = fill,
    .close = notes_add_common,
};

const char *ranking_describe_winner(const struct report *report) {
    AUTO(free_races) struct races races = find_races(report);
    const struct race *race = races.items;
    if (!race || !race->has_rivals || race->ranked_count < 2)
        return NULL;
    const struct report_entry *first = race->entries[0], *second = race->entries[1];
    const char *verdict =
        gap_after(race, 0) == GAP_CLEAR
            ? intern_format("Next is %s, which takes %.3g times as long", second->series_name,
                            second->time.median / first->time.median)
            : intern_format("It cannot be told apart from %s%s", second->series_name,
                            gap_after(race, 0) == GAP_UNTESTED ? " on one sample" : "");
    return intern_format(
        "Fastest of %zu on the same work (%s): %s, in %.3g s. %s.", race->ranked_count,
        intern_join(intern_format("batch %.0f", first->batch), ", ", first->setting_label),
        first->series_name, first->time.median, verdict);
}
