#include "report/folder.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/gnuplot.h"
#include "report/latex.h"
#include "report/notes.h"
#include "report/page.h"
#include "report/parts.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_PICTURE_BYTES = 64 << 20 };

static char *path_of(const char *folder, const struct part *part, const char *suffix) {
    return text_format("%s/%s.%s", folder, part->name, suffix);
}

/* What an earlier report left would otherwise pass for this one's. */
static void remove_part(const char *folder, const struct part *part) {
    static const char *const suffixes[] = {"tsv", "txt", "md", "tex", "svg", "png", "pdf"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *path = path_of(folder, part, suffixes[i]);
        unlink(path);
        free(path);
    }
}

static bool write_table_as(const char *folder, const struct part *part, const char *suffix,
                           void (*write_format)(const struct table *table, FILE *file),
                           const struct table *table, struct error *error) {
    char *path = path_of(folder, part, suffix);
    FILE *file = file_create(path, error);
    if (file)
        write_format(table, file);
    bool ok = file && file_close_written(file, path, error);
    free(path);
    return ok;
}

/* The omissions go on a copy of the notes, since the page has a section for them. */
static bool write_table(const char *folder, const struct part *part, const struct view *view,
                        struct table table, struct error *error) {
    table.notes = g_ptr_array_copy(table.notes, (GCopyFunc)(void (*)(void))text_copy, NULL);
    if (part->flags & PART_OMISSIONS)
        notes_add_omissions(&table, view, true);
    bool ok = write_table_as(folder, part, "tsv", table_write_data, &table, error) &&
              write_table_as(folder, part, "tex", latex_write_table, &table, error);
    g_ptr_array_unref(table.notes);
    return ok;
}

static bool is_kept(const struct part *part, const struct part_content *content) {
    return content->has_rows || part->flags & PART_ALWAYS;
}

static bool write_part(const char *folder, const struct part *part, const struct view *view,
                       struct part_content *content, struct error *error) {
    remove_part(folder, part);
    if (part->make_table) {
        content->table = part->make_table(view);
        content->has_rows = table_row_count(&content->table) > 0;
        return !is_kept(part, content) || write_table(folder, part, view, content->table, error);
    }
    char *path = path_of(folder, part, "tsv");
    FILE *file = file_create(path, error);
    content->has_rows = file && part->write_data(view, file);
    bool ok = file && file_close_written(file, path, error);
    if (!is_kept(part, content))
        unlink(path);
    free(path);
    return ok;
}

static bool write_page(const char *folder, struct part_content *contents, struct error *error) {
    for (size_t i = 0; i < part_count; i++) {
        struct error unused;
        char *path = path_of(folder, &parts[i], "svg");
        if (parts[i].write_data && contents[i].has_rows)
            contents[i].svg = file_read_text(path, MOST_PICTURE_BYTES, &unused);
        free(path);
    }
    char *path = text_format("%s/" FOLDER_PAGE, folder);
    FILE *file = file_create(path, error);
    if (file)
        page_write(contents, file);
    bool ok = file && file_close_written(file, path, error);
    free(path);
    return ok;
}

bool folder_write(const char *folder, const struct view *view, struct error *error) {
    struct part_content *contents = memory_zeroed(part_count, sizeof *contents);
    json_t *left_out = json_object();
    bool ok = file_make_folders(folder, error);
    for (size_t i = 0; ok && i < part_count; i++) {
        ok = write_part(folder, &parts[i], view, &contents[i], error);
        if (!is_kept(&parts[i], &contents[i]))
            json_object_set_new(left_out, parts[i].name, json_true());
    }
    if (ok) {
        ok = gnuplot_run_all(folder, left_out, error);
        ok = write_page(folder, contents, error) && ok;
    }
    for (size_t i = 0; i < part_count; i++) {
        table_free(&contents[i].table);
        free(contents[i].svg);
    }
    free(contents);
    json_decref(left_out);
    return ok;
}
