#include "report/highlights.h"

#include "base/text.h"
#include "report/notes.h"
#include "report/tables/ranking.h"

static const char *count_statuses(const struct report *report) {
    size_t counts[CELL_UNKNOWN_STATUS + 1] = {0};
    const char *text = "";
    FOR_EACH (entry, report->entries, report->timed_count)
        counts[entry->cell->status]++;
    FOR_EACH (entry, report->untimed, report->untimed_count)
        counts[entry->cell->status]++;
    for (enum cell_status status = 0; status <= CELL_UNKNOWN_STATUS; status++) {
        const char *name = status < CELL_UNKNOWN_STATUS ? cell_status_names[status] : "unknown";
        if (counts[status] > 0)
            text = intern_join(text, ", ", intern_format("%zu %s", counts[status], name));
    }
    return text;
}

static void add_fastest(struct table *table, const struct report *report) {
    const struct report_entry *best = NULL;
    g_autoptr(GHashTable) works = intern_table();
    FOR_EACH (entry, report->entries, report->count) {
        if (!cell_is_comparable(entry->cell) || !(entry->time.median > 0))
            continue;
        g_hash_table_add(works, (void *)cell_group(entry->cell, AFFECTS_WORKLOAD | AFFECTS_CORES));
        best = !best || entry->time.median < best->time.median ? entry : best;
    }
    const char *winner = ranking_describe_winner(report);
    if (best && (!winner || g_hash_table_size(works) > 1))
        table_add_note(
            table, "Fastest cell: %s at %s. It trains in %.3g s%s.", best->series_name,
            intern_join(intern_format("batch %.0f", best->batch), ", ", best->setting_label),
            best->time.median,
            best->accuracy >= 0 ? intern_format(", to %.2f%% test accuracy", 100 * best->accuracy)
                                : "");
    if (winner)
        table_add_note(table, "%s", winner);
}

void highlights_add_outcome(struct table *table, const struct report *report) {
    size_t cells = report->timed_count + report->untimed_count;
    table_add_note(table, "%zu cell%s%s%s.", cells, text_plural(cells), cells ? ": " : "",
                   count_statuses(report));
    add_fastest(table, report);
}

void highlights_add_troubles(struct table *table, const struct report *report) {
    size_t disturbed = 0, crowded = 0;
    for (const struct result *result = report->results; result; result = result->next)
        if (!result->is_complete)
            table_add_note(table, "The sweep that started at %s is unfinished.",
                           *result->started ? result->started : "an unknown time");
    notes_add_omissions(table, report, true);
    FOR_EACH (entry, report->entries, report->timed_count) {
        if (entry->cell->profile.error)
            table_add_note(table, "The profile of %s failed: %s.", entry->cell->label,
                           entry->cell->profile.error);
        disturbed += entry->is_disturbed;
        crowded += *report_lack_of_cores(entry) != '\0';
    }
    if (disturbed > 0)
        table_add_note(table, "%zu cell%s had a disturbed sample. Tables mark that with \u2020.",
                       disturbed, text_plural(disturbed));
    if (crowded > 0)
        table_add_note(table, "%zu cell%s had more threads than cores.", crowded,
                       text_plural(crowded));
}
