/* Each variant's lead over the fastest of the peers, which a user would pick instead of it. */
#include "cell/names.h"
#include "report/contests.h"
#include "report/notes.h"
#include "report/whiskers.h"

#include <math.h>

static void add_row(struct table *table, const struct contests *all, const struct contest *row) {
    const struct report_entry *entry = row->entry, *best = contest_fastest(row, NULL, NULL);
    const struct report_entry *alike = contest_fastest(row, NULL, entry->params->precision);
    report_add_row(table, entry, row > all->items && row[-1].entry->series != entry->series);
    table_add_digits(table, entry->step_us, 3, "");
    notes_add_spread(table, entry);
    table_add_text(table, "%zu", entry->time.count);
    FOR_EACH (peer, all->peers, all->peer_count) {
        const struct report_entry *rival = contest_fastest(row, *peer, NULL);
        table_add_any_figure(table, rival ? rival->step_us : 0);
    }
    notes_add_spread(table, best);
    table_add_digits(table, contest_lead(row, best), 3, "\u00d7");
    if (alike != best)
        table_add_digits(table, contest_lead(row, alike), 3, "\u00d7");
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

static void fill(struct table *table, const struct report *report, enum cell_task task) {
    AUTO(contests_free) struct contests all = contests_find(report, task);
    g_autoptr(GHashTable) versions = intern_table();
    FOR_EACH (peer, all.peers, all.peer_count)
        table_add_column(table, *peer, TABLE_RIGHT);
    table_add_columns(table, ">Fastest's spread|>Lead|>At equal precision");
    if (all.count)
        table_add_note(table,
                       "Under a peer's name is its %s in \u00b5s, in its fastest "
                       "precision and options, on the same device and, on a CPU, with "
                       "the same threads. Lead is the fastest peer's time over the row's.",
                       task == TASK_INFER ? "latency" : "step");
    else
        table_add_note(table, "No variant, other than the report's, ran beside a peer.");
    FOR_EACH (row, all.items, all.count) {
        add_row(table, &all, row);
        FOR_EACH (peer, all.peers, all.peer_count) {
            const struct report_entry *rival = contest_fastest(row, *peer, NULL);
            if (rival && g_hash_table_add(versions, (void *)version_of(rival->cell)))
                table_add_note(table, "%s.", version_of(rival->cell));
        }
    }
}

static void fill_training(struct table *table, const struct report *report) {
    fill(table, report, TASK_TRAIN);
}

static void fill_inference(struct table *table, const struct report *report) {
    fill(table, report, TASK_INFER);
}

const struct exhibit exhibit_latency_peer_table = {
    .title = "Inference: lead over the peers",
    .flags = EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|>Latency (\u00b5s)|>Spread|>n",
    .fill = fill_inference,
    .close = notes_add_for_inference,
};

const struct exhibit exhibit_peer_table = {
    .title = "Lead over the peers",
    .flags = EXHIBIT_MAIN | EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|>Step (\u00b5s)|>Spread|>n",
    .fill = fill_training,
    .close = notes_add_common,
};

static const char *series_of(const struct contests *all, const struct contest *contest) {
    (void)all;
    return intern_format("%zu", contest->entry->series);
}

static bool write_chart(const struct report *report, FILE *file) {
    AUTO(contests_free) struct contests all = contests_find(report, TASK_TRAIN);
    g_autoptr(GPtrArray) series = contests_choose(&all, series_of);
    if (series->len == 0)
        return false;
    const struct contest *first = series->pdata[0];
    notes_write_caption(first->entry, NULL, file);
    const char *train_s = measures[MEASURE_TRAIN_S].name;
    size_t drawn = 0;
    fputs("# batch\tlead\tthen for the variant and each peer: name, train (s) or 0, low, high\n",
          file);
    for (size_t i = 0; i < series->len; i++) {
        const struct contest *row = series->pdata[i];
        double best_lead = contest_lead(row, contest_fastest(row, NULL, NULL));
        if (!isnormal(best_lead))
            continue;
        fprintf(file, "%.0f\t%g\t", row->entry->batch, best_lead);
        table_write_field(row->entry->series_name, file);
        whiskers_write(whiskers_of(row->entry->cell, train_s), file);
        FOR_EACH (peer, all.peers, all.peer_count) {
            const struct report_entry *rival = contest_fastest(row, *peer, NULL);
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
