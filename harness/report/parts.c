#include "report/parts.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"
#include "report/formats/latex.h"
#include "report/notes.h"
#include "report/plot/caption.h"
#include "report/plot/script.h"

#define PLOT_NAME "^by_[a-z0-9_]{1,64}_figure"

enum { MOST_PLOTS = 64, MOST_OPEN_PLOTS = 3 };

static bool write_table(struct part *part, FILE *data, const struct report *report,
                        const char *folder, struct error *error) {
    struct table *table = &part->table;
    int own_notes = (int)table->notes->len;
    if (part->flags & EXHIBIT_OMISSIONS)
        notes_add_omissions(table, report, true);
    table_write_data(table, data);
    g_autofree char *path = text_format("%s/%s.tex", folder, part->name);
    FILE *file = file_create(path, error);
    if (file)
        latex_write_table(table, file);
    g_ptr_array_set_size(table->notes, own_notes); /* the page opens with the omissions */
    return file && file_close_written(file, path, error);
}

static bool add_exhibit(struct parts *parts, const struct exhibit_row *row,
                        const struct report *report, const char *folder, struct error *error) {
    const struct exhibit *exhibit = row->exhibit;
    struct part *part = &APPEND(parts->items, parts->count);
    *part = (struct part){exhibit->fill ? PART_TABLE : PART_FIGURE, row->name, row->section,
                          exhibit->title, .flags = exhibit->flags};
    g_autofree char *path = text_format("%s/%s.tsv", folder, row->name);
    FILE *file = file_create(path, error);
    if (!file)
        return false;
    if (exhibit->fill)
        part->table = exhibits_table(exhibit, report);
    part->is_shown =
        exhibit->fill ? table_has_content(&part->table) : exhibit->write_data(report, file);
    bool ok = !exhibit->fill || write_table(part, file, report, folder, error);
    return file_close_written(file, path, error) && ok;
}

static bool add_plots(struct parts *parts, const struct report *report, const char *folder,
                      struct error *error) {
    g_autoptr(GPtrArray) varied = plot_varied_traits(report);
    for (size_t i = 0, count = 0; i < varied->len && count < MOST_PLOTS; i++) {
        const char *name = intern_format("by_%s_figure", (char *)varied->pdata[i]);
        AUTO(plot_free) struct plot plot = {0};
        struct error unused;
        if (!g_regex_match_simple(PLOT_NAME "$", name, 0, 0) ||
            !plot_make(&plot, report, plot_usual_request(report, varied->pdata[i]), &unused))
            continue;
        APPEND(parts->items, parts->count) =
            (struct part){PART_PLOT,
                          name,
                          EXHIBITS_PLOTS_SECTION,
                          caption_title(&plot),
                          count++ < MOST_OPEN_PLOTS ? 0 : EXHIBIT_FOLDED,
                          .is_shown = true};
        if (!script_write(&plot, folder, name, "svg png pdf", error))
            return false;
    }
    return true;
}

bool parts_write(struct parts *parts, const struct report *report, const char *folder,
                 struct error *error) {
    FOR_EACH (row, exhibits, exhibit_count)
        if (!add_exhibit(parts, row, report, folder, error) ||
            (row->exhibit == &EXHIBITS_BEFORE_PLOTS && !add_plots(parts, report, folder, error)))
            return false;
    return true;
}

void parts_add_earlier_plots(struct parts *parts, const char *folder) {
    g_autoptr(GHashTable) known = intern_table();
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    FOR_EACH (part, parts->items, parts->count)
        g_hash_table_add(known, (void *)intern(part->name));
    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        const char *name = intern_take(g_strndup(file, strcspn(file, ".")));
        if (g_regex_match_simple(PLOT_NAME "\\.", file, G_REGEX_RAW, 0) &&
            g_hash_table_add(known, (void *)name))
            APPEND(parts->items, parts->count) = (struct part){PART_PLOT, .name = name};
    }
}

void parts_free(struct parts *parts) {
    FOR_EACH (part, parts->items, parts->count) {
        table_free(&part->table);
        free(part->svg);
    }
    free(parts->items);
}
