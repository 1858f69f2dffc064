/* Each variant's lead over the fastest of the peers, which a user would pick instead of it. */
#include "cell/names.h"
#include "report/notes.h"
#include "report/whiskers.h"

#include <math.h>

/* A cell that is neither a peer nor one of the paper's versions. Its rivals are the peers' cells
 * with its workload, batch size and kind of device, and on a CPU its `threads`. */
struct contest {
    const struct report_entry *entry;
    GPtrArray *rivals;
    bool on_gpu;
};

struct contests {
    struct contest *items; /* in the report's order */
    const char **peers;    /* the names of those that have a rival, sorted */
    size_t count, peer_count;
    GHashTable *rivals_by_arena;
};

/* A plugin need not say where it ran, but the harness records any card that it used. */
static bool ran_on_gpu(const struct cell *cell) {
    const char *device = json_get_text(cell->facts, "device", NULL);
    return device ? strcmp(device, "cpu") != 0 : cell->samples->used_gpu;
}

static void *arena_of(const struct report_entry *entry) {
    return (void *)intern_format("%zu %u %u", entry->setting, entry->params->batch,
                                 ran_on_gpu(entry->cell) ? 0 : entry->params->threads);
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct contests find_contests(const struct report *report) {
    GHashTable *arenas = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) named = intern_table();
    struct contests all = {.rivals_by_arena = arenas};
    FOR_EACH (entry, report->entries, report->count) {
        if (!cell_is_comparable(entry->cell) || !entry->cell->is_peer)
            continue;
        if (!g_hash_table_contains(arenas, arena_of(entry)))
            g_hash_table_insert(arenas, arena_of(entry), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(arenas, arena_of(entry)), entry);
        if (g_hash_table_add(named, (void *)entry->params->variant))
            APPEND(all.peers, all.peer_count) = entry->params->variant;
    }
    if (all.peers)
        qsort(all.peers, all.peer_count, sizeof *all.peers, by_name);
    FOR_EACH (entry, report->entries, report->count) {
        const struct cell *cell = entry->cell;
        GPtrArray *rivals = g_hash_table_lookup(arenas, arena_of(entry));
        if (rivals && cell_is_comparable(cell) && !cell->is_peer && !cell->rung &&
            !entry->is_claimed)
            APPEND(all.items, all.count) = (struct contest){entry, rivals, ran_on_gpu(cell)};
    }
    return all;
}

static void free_contests(struct contests *all) {
    free(all->items);
    free(all->peers);
    g_hash_table_unref(all->rivals_by_arena);
}

/* Of the rivals of that peer and precision, either of which may be NULL for any. */
static const struct report_entry *fastest(const struct contest *contest, const char *peer,
                                          const char *precision) {
    const struct report_entry *best = NULL;
    for (size_t i = 0; i < contest->rivals->len; i++) {
        const struct report_entry *rival = contest->rivals->pdata[i];
        if ((!peer || rival->params->variant == peer) &&
            (!precision || rival->params->precision == precision) &&
            (!best || rival->train_s.median < best->train_s.median))
            best = rival;
    }
    return best;
}

static double lead(const struct contest *contest, const struct report_entry *rival) {
    return rival ? rival->train_s.median / contest->entry->train_s.median : NAN;
}

static void add_row(struct table *table, const struct contests *all, const struct contest *row) {
    const struct report_entry *entry = row->entry, *best = fastest(row, NULL, NULL);
    const struct report_entry *alike = fastest(row, NULL, entry->params->precision);
    report_add_row(table, entry, row > all->items && row[-1].entry->series != entry->series);
    table_add_digits(table, entry->step_us, 3, "");
    notes_add_spread(table, entry);
    table_add_text(table, "%zu", entry->train_s.count);
    FOR_EACH (peer, all->peers, all->peer_count)
        table_add_any_figure(table,
                             fastest(row, *peer, NULL) ? fastest(row, *peer, NULL)->step_us : 0);
    notes_add_spread(table, best);
    table_add_digits(table, lead(row, best), 3, "\u00d7");
    if (alike != best)
        table_add_digits(table, lead(row, alike), 3, "\u00d7");
}

/* A peer that is old, or was held to the wrong kernels, should be seen to be. It reports its
 * version as a fact of its own name. */
static const char *version_of(const struct cell *rival) {
    const char *peer = rival->params.variant;
    const char *kernels = json_get_text(rival->facts, "kernels", NULL);
    const char *text = intern_format(
        "%s: %s", peer, json_get_text(rival->facts, names_declared(peer), "an unknown version"));
    return kernels ? intern_format("%s, with %s kernels, chosen by %s", text, kernels,
                                   json_get_text(rival->facts, "kernels_chosen_by", "itself"))
                   : text;
}

static void fill(struct table *table, const struct report *report) {
    AUTO(free_contests) struct contests all = find_contests(report);
    g_autoptr(GHashTable) versions = intern_table();
    FOR_EACH (peer, all.peers, all.peer_count)
        table_add_column(table, *peer, TABLE_RIGHT);
    table_add_columns(table, ">Fastest's spread|>Lead|>At equal precision");
    table_add_note(table, all.count
                              ? "Under a peer's name is its step in \u00b5s, in its fastest "
                                "precision and options, on the same device and, on a CPU, with "
                                "the same threads. Lead is the fastest peer's time over the row's."
                              : "No variant, other than the report's, ran beside a peer.");
    FOR_EACH (row, all.items, all.count) {
        add_row(table, &all, row);
        FOR_EACH (peer, all.peers, all.peer_count) {
            const struct report_entry *rival = fastest(row, *peer, NULL);
            if (rival && g_hash_table_add(versions, (void *)version_of(rival->cell)))
                table_add_note(table, "%s.", version_of(rival->cell));
        }
    }
}

const struct exhibit exhibit_peer_table = {
    .title = "Lead over the peers",
    .flags = EXHIBIT_MAIN | EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|>Step (\u00b5s)|>Spread|>n",
    .fill = fill,
    .close = notes_add_common,
};

/* The first of the series with the most batch sizes, a GPU's if there is one. Sets *length. */
static const struct contest *choose_series(const struct contests *all, size_t *length) {
    const struct contest *chosen = all->items;
    *length = 0;
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        const struct contest *series = &all->items[first];
        while (end < all->count && all->items[end].entry->series == series->entry->series)
            end++;
        if (series->on_gpu == chosen->on_gpu ? end - first > *length : series->on_gpu) {
            chosen = series;
            *length = end - first;
        }
    }
    return chosen;
}

static bool write_chart(const struct report *report, FILE *file) {
    AUTO(free_contests) struct contests all = find_contests(report);
    size_t length;
    const struct contest *series = choose_series(&all, &length);
    notes_write_caption(length ? series->entry : NULL, NULL, file);
    const char *train_s = measures[MEASURE_TRAIN_S].name;
    size_t drawn = 0;
    fputs("# batch\tlead\tthen for the variant and each peer: name, train (s) or 0, low, high\n",
          file);
    FOR_EACH (row, series, length) {
        double best_lead = lead(row, fastest(row, NULL, NULL));
        if (!isnormal(best_lead))
            continue;
        fprintf(file, "%.0f\t%g\t", row->entry->batch, best_lead);
        table_write_field(row->entry->series_name, file);
        whiskers_write(whiskers_of(row->entry->cell, train_s), file);
        FOR_EACH (peer, all.peers, all.peer_count) {
            const struct report_entry *rival = fastest(row, *peer, NULL);
            fputc('\t', file);
            table_write_field(*peer, file);
            whiskers_write(rival ? whiskers_of(rival->cell, train_s) : (struct whiskers){0}, file);
        }
        fputc('\n', file);
        drawn++;
    }
    return drawn > 0;
}

const struct exhibit exhibit_peer_chart = {"Train time beside the peers', by batch size",
                                           .write_data = write_chart};
