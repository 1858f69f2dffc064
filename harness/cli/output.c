#include "cli/output.h"

#include "cli/command.h"
#include "report/folder.h"
#include "report/notes.h"

enum { MOST_CELLS_PRINTED_IN_FULL = 100 };

void output_table(struct table table) {
    static bool follows_another;
    if (follows_another)
        putchar('\n');
    follows_another = true;
    table_print(&table, stdout);
    fflush(stdout);
    table_free(&table);
}

static void output_table_if(bool wanted, struct table table) {
    if (wanted)
        output_table(table);
    else
        table_free(&table);
}

void output_table_with_rows(struct table table) {
    output_table_if(table_row_count(&table) > 0, table);
}

static const char *count_statuses(const struct report *report) {
    size_t counts[CELL_UNKNOWN_STATUS + 1] = {0};
    const char *text = "";
    FOR_EACH (entry, report->entries, report->count)
        counts[entry->cell->status]++;
    FOR_EACH (entry, report->untimed, report->untimed_count)
        counts[entry->cell->status]++;
    for (enum cell_status status = 0; status <= CELL_UNKNOWN_STATUS; status++)
        if (counts[status] > 0)
            text =
                intern_join(text, ", ",
                            intern_format("%zu %s", counts[status],
                                          status < CELL_UNKNOWN_STATUS ? cell_status_names[status]
                                                                       : "unknown"));
    return text;
}

void output_exhibits(const struct report *report, enum exhibit_flags printed) {
    size_t cells = report->count + report->untimed_count;
    bool is_long = printed == EXHIBIT_IN_SWEEP && cells > MOST_CELLS_PRINTED_IN_FULL;
    struct table summary = table_create(NULL);
    const char *left = "";
    FOR_EACH (row, exhibits, exhibit_count) {
        if (!(row->exhibit->flags & printed))
            continue;
        struct table table = exhibits_table(row->exhibit, report);
        bool has_rows = table_row_count(&table) > 0;
        bool is_left = has_rows && is_long && !(row->exhibit->flags & EXHIBIT_IN_LONG_SWEEP);
        left = intern_join(left, ", ", is_left ? row->name : "");
        output_table_if(has_rows && !is_left, table);
    }
    table_add_note(&summary, "%zu cells: %s.", cells, count_statuses(report));
    if (*left)
        table_add_note(&summary, "The report's page also has: %s.", left);
    output_table_if(is_long, summary);
}

void output_omissions(const struct report *report, bool with_skipped) {
    struct table table = table_create(NULL);
    notes_add_omissions(&table, report, with_skipped);
    if (with_skipped && report->count == 0) /* then no table says them */
        notes_add_common(&table, report);
    output_table_if(table.notes->len > 0, table);
}

bool output_folder(const struct report *report, const char *folder) {
    struct error error;
    bool ok = folder_write(folder, report, &error);
    if (ok)
        fprintf(stderr, "The tables and figures are in %s; open " FOLDER_PAGE " there\n", folder);
    else
        command_fail(&error);
    return ok;
}
