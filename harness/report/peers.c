#include "report/peers.h"

#include "base/text.h"
#include "report/contest.h"
#include "report/notes.h"

#include <math.h>
#include <stdlib.h>

static void add_columns(struct table *table) {
    view_add_name_columns(table);
    table_add_columns(table, ">Step (\u00b5s)|>Spread|>n");
    for (size_t peer = 0; peer < CONTEST_PEERS; peer++)
        table_add_column(table, contest_peers[peer], TABLE_RIGHT);
    table_add_columns(table, ">Fastest's spread|>Lead|>At equal precision");
}

static void add_row(struct table *table, const struct contest *contest, bool starts_group) {
    const struct view_entry *entry = contest->entry;
    view_add_named_row(table, entry, starts_group);
    table_add_digits(table, entry->step_us, 3, "");
    notes_add_spread(table, entry);
    table_add_text(table, "%zu", entry->train_s.count);
    for (size_t peer = 0; peer < CONTEST_PEERS; peer++)
        if (contest->best[peer])
            table_add_digits(table, contest->best[peer]->step_us, 3, "");
        else
            table_add_text(table, "%s", "");
    notes_add_spread(table, contest->fastest);
    table_add_digits(table, contest_lead(contest, contest->fastest), 3, "\u00d7");
    if (contest->fastest_alike == contest->fastest)
        table_add_text(table, "%s", "");
    else
        table_add_digits(table, contest_lead(contest, contest->fastest_alike), 3, "\u00d7");
}

/* A peer that is old, or was held to the wrong kernels, should be seen to be. */
static void add_version(json_t *versions, const char *peer, const struct view_entry *rival) {
    const json_t *facts = json_object_get(rival->cell, "facts");
    const char *kernels = json_get_text(facts, "kernels", NULL);
    char *text = text_format("%s: %s", peer, json_get_text(facts, peer, "an unknown version"));
    if (kernels)
        text_join(&text, ", ", "with %s kernels, chosen by %s", kernels,
                  json_get_text(facts, "kernels_chosen_by", "itself"));
    json_object_set_new(versions, text_make_printable(text), json_true());
    free(text);
}

static void add_notes(struct table *table, const struct contest *contests, size_t count) {
    table_add_note(table, count
                              ? "Under a peer's name is its step in \u00b5s, in its fastest "
                                "precision and options, on the same device and, on a CPU, with "
                                "the same threads. Lead is the fastest peer's time over the row's."
                              : "No variant, other than the report's, ran beside a peer.");
    json_t *versions = json_object(), *unused;
    for (const struct contest *contest = contests; contest < contests + count; contest++)
        for (size_t peer = 0; peer < CONTEST_PEERS; peer++)
            if (contest->best[peer])
                add_version(versions, contest_peers[peer], contest->best[peer]);
    const char *version;
    json_object_foreach (versions, version, unused)
        table_add_note(table, "%s.", version);
    json_decref(versions);
}

struct table peers_table(const struct view *view) {
    struct table table = table_create("Lead over the peers");
    size_t count;
    struct contest *contests = contest_find_all(view, &count);
    add_columns(&table);
    for (size_t i = 0; i < count; i++)
        add_row(&table, &contests[i],
                i > 0 && contests[i].entry->series != contests[i - 1].entry->series);
    table_drop_empty_columns(&table);
    add_notes(&table, contests, count);
    notes_add_common(&table, view);
    free(contests);
    return table;
}

/* Returns the length of the series, and its start in *chosen. Of equals, the first is chosen. */
static size_t choose_series(const struct contest *contests, size_t count, size_t *chosen) {
    size_t length = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && contests[end].entry->series == contests[first].entry->series)
            end++;
        bool same_device = contests[first].on_gpu == contests[*chosen].on_gpu;
        if (same_device ? end - first > length : contests[first].on_gpu) {
            *chosen = first;
            length = end - first;
        }
    }
    return length;
}

bool peers_write_chart_data(const struct view *view, FILE *file) {
    size_t count, first = 0;
    struct contest *contests = contest_find_all(view, &count);
    size_t length = choose_series(contests, count, &first);
    notes_write_caption(length ? contests[first].entry : NULL, file);
    fputs("# batch\tlead\ttrain (s)", file);
    for (size_t peer = 0; peer < CONTEST_PEERS; peer++)
        fprintf(file, "\t%s", contest_peers[peer]);
    fputs(" (0: not known)\n", file);
    for (const struct contest *row = contests + first; row < contests + first + length; row++) {
        double lead = contest_lead(row, row->fastest);
        if (!isnormal(lead))
            continue;
        fprintf(file, "%.0f\t%g\t%g", row->entry->batch, lead, row->entry->train_s.median);
        for (size_t peer = 0; peer < CONTEST_PEERS; peer++)
            fprintf(file, "\t%g", row->best[peer] ? row->best[peer]->train_s.median : 0);
        fputc('\n', file);
    }
    free(contests);
    return length > 0;
}
