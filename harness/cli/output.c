#include "cli/output.h"

#include "cli/command.h"
#include "report/folder.h"
#include "report/notes.h"

void output_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_FLAGS | JSON_INDENT(2));
    putchar('\n');
}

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

void output_parts(const struct view *view, enum part_flags printed) {
    for (const struct part *part = parts; part < parts + part_count; part++)
        if (part->flags & printed)
            output_table_with_rows(part->make_table(view));
}

void output_omissions(const struct view *view, bool with_skipped) {
    struct table table = table_create(NULL);
    notes_add_omissions(&table, view, with_skipped);
    if (with_skipped && view->count == 0) /* then no table says them */
        notes_add_common(&table, view);
    output_table_if(table.notes->len > 0, table);
}

bool output_folder(const struct view *view, const char *folder) {
    struct error error;
    bool ok = folder_write(folder, view, &error);
    if (ok)
        fprintf(stderr, "The tables and figures are in %s; open " FOLDER_PAGE " there\n", folder);
    else
        command_fail(&error);
    return ok;
}
