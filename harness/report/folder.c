#include "report/folder.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/gnuplot.h"
#include "report/latex.h"
#include "report/notes.h"
#include "report/page.h"
#include "report/parts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PICTURE_BYTES = 64 << 20 };

/* A file's contents are made in memory first, so that a part with nothing to show leaves none. */
struct draft {
    FILE *file;
    char *bytes;
    size_t size;
};

static FILE *draft_open(struct draft *draft) {
    return draft->file = memory_checked(open_memstream(&draft->bytes, &draft->size));
}

/* Releases the draft, and unless `name` is NULL writes it first. */
static bool draft_close(struct draft *draft, const char *folder, const char *name,
                        const char *suffix, struct error *error) {
    fclose(draft->file);
    char *path = name ? text_format("%s/%s%s", folder, name, suffix) : NULL;
    FILE *file = path ? fopen(path, "we") : NULL;
    if (file)
        fwrite(draft->bytes, 1, draft->size, file);
    bool ok = !path || (file ? file_close_written(file, path, error)
                             : error_set(error, "cannot write %s: %s", path, strerror(errno)));
    free(path);
    free(draft->bytes);
    return ok;
}

/* What an earlier report left would otherwise pass for this one's. */
static void remove_part(const char *folder, const struct part *part) {
    static const char *const suffixes[] = {"tsv", "txt", "md", "tex", "svg", "png", "pdf"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *path = text_format("%s/%s.%s", folder, part->name, suffixes[i]);
        unlink(path);
        free(path);
    }
}

static bool write_table(const char *folder, const struct part *part, const struct view *view,
                        bool *has_rows, struct error *error) {
    struct table table = part->make_table(view);
    struct draft draft;
    *has_rows = table_row_count(&table) > 0;
    bool ok = true;
    if (part->flags & PART_OMISSIONS)
        notes_add_omissions(&table, view, true);
    if (*has_rows || part->flags & PART_ALWAYS) {
        table_write_data(&table, draft_open(&draft));
        ok = draft_close(&draft, folder, part->name, ".tsv", error);
        latex_write_table(&table, draft_open(&draft));
        ok = draft_close(&draft, folder, ok ? part->name : NULL, ".tex", error) && ok;
    }
    table_free(&table);
    return ok;
}

static bool write_figure(const char *folder, const struct part *part, const struct view *view,
                         bool *has_rows, struct error *error) {
    struct draft draft;
    *has_rows = part->write_data(view, draft_open(&draft));
    bool is_kept = *has_rows || part->flags & PART_ALWAYS;
    return draft_close(&draft, folder, is_kept ? part->name : NULL, ".tsv", error);
}

static bool write_page(const char *folder, const struct view *view, const bool *has_rows,
                       struct error *error) {
    json_t *pictures = json_object();
    for (size_t i = 0; i < part_count; i++) {
        struct error unused;
        char *path = text_format("%s/%s.svg", folder, parts[i].name);
        char *svg = parts[i].write_data && has_rows[i]
                        ? file_read_text(path, MOST_PICTURE_BYTES, &unused)
                        : NULL;
        if (svg)
            json_object_set_new(pictures, parts[i].name, json_string_nocheck(svg));
        free(svg);
        free(path);
    }
    struct draft draft;
    page_write(view, pictures, draft_open(&draft));
    json_decref(pictures);
    return draft_close(&draft, folder, FOLDER_PAGE, "", error);
}

bool folder_write(const char *folder, const struct view *view, struct error *error) {
    bool *has_rows = memory_zeroed(part_count, sizeof *has_rows);
    json_t *left_out = json_object();
    bool ok = file_make_folders(folder, error);
    for (size_t i = 0; ok && i < part_count; i++) {
        remove_part(folder, &parts[i]);
        ok = (parts[i].make_table ? write_table : write_figure)(folder, &parts[i], view,
                                                                &has_rows[i], error);
        if (!has_rows[i] && !(parts[i].flags & PART_ALWAYS))
            json_object_set_new(left_out, parts[i].name, json_true());
    }
    if (ok) {
        ok = gnuplot_run_all(folder, left_out, error);
        ok = write_page(folder, view, has_rows, error) && ok;
    }
    json_decref(left_out);
    free(has_rows);
    return ok;
}
