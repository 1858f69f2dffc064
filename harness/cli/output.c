#include "cli/output.h"

#include "cli/command.h"
#include "report/batch_sizes.h"
#include "report/folder.h"
#include "report/notes.h"
#include "report/peers.h"
#include "report/speedup.h"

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

void output_peer_table(const struct view *view) {
    struct table table = peers_table(view);
    output_table_if(json_array_size(table.rows) > 0, table);
}

void output_report_tables(const struct view *view) {
    output_table(speedup_table(view));
    output_table(batch_sizes_table(view));
    output_peer_table(view);
}

void output_omissions(const struct view *view, bool with_skipped) {
    struct table table = table_create(NULL);
    notes_add_omissions(&table, view, with_skipped);
    output_table_if(json_array_size(table.notes) > 0, table);
}

bool output_folder(const struct view *view, const char *folder) {
    struct error error;
    bool ok = folder_write_data(folder, view, &error) && folder_draw(folder, &error);
    if (ok)
        fprintf(stderr, "The tables and figures are in %s\n", folder);
    else
        command_fail(&error);
    return ok;
}
