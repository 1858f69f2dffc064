#include "cli/output.h"

#include "base/intern.h"
#include "cli/command.h"
#include "report/folder.h"
#include "report/highlights.h"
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

/* A note that several tables share stands only under the first. */
void output_table_with_rows(struct table table) {
    static GHashTable *given;
    given = given ? given : intern_table();
    for (guint i = 0; table_has_content(&table) && i < table.notes->len;)
        if (g_hash_table_add(given, (void *)intern(table.notes->pdata[i])))
            i++;
        else
            g_ptr_array_remove_index(table.notes, i);
    table_drop_dashed_columns(&table);
    output_table_if(table_has_content(&table), table);
}

static bool has_speedups(const struct report *report) {
    AUTO(table_free) struct table table = exhibits_table(&exhibit_speedup_table, report);
    return table_has_content(&table);
}

void output_exhibits(const struct report *report, enum exhibit_flags printed) {
    size_t cells = report->timed_count + report->untimed_count;
    bool is_long = printed == EXHIBIT_IN_SWEEP && cells > MOST_CELLS_PRINTED_IN_FULL;
    struct table summary = table_create(NULL);
    const char *left = "";
    if (printed == EXHIBIT_IN_SWEEP && !is_long && !has_speedups(report))
        output_table_with_rows(exhibits_table(&exhibit_cell_table, report));
    FOR_EACH (row, exhibits, exhibit_count) {
        if (!(row->exhibit->flags & printed))
            continue;
        struct table table = exhibits_table(row->exhibit, report);
        if (table_has_content(&table) && is_long &&
            !(row->exhibit->flags & EXHIBIT_IN_LONG_SWEEP)) {
            left = intern_join(left, ", ", row->name);
            table.is_idle = true;
        }
        output_table_with_rows(table);
    }
    highlights_add_outcome(&summary, report);
    if (*left)
        table_add_note(&summary, "The report's page also has: %s.", left);
    output_table_if(is_long, summary);
}

void output_omissions(const struct report *report, bool with_skipped) {
    struct table table = table_create(NULL);
    notes_add_omissions(&table, report, with_skipped);
    if (with_skipped && report->timed_count == 0) /* then no table says them */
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
