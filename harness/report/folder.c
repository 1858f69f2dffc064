/* A report is made whole in a hidden folder. Then the old page and files go, and the new files and
 * page come, in that order: whenever it ends, all that is there belongs to one report. */
#include "report/folder.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/prefix.h"
#include "base/text.h"
#include "report/formats/gnuplot.h"
#include "report/formats/html.h"
#include "report/page.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#define DRAFT ".mlpbench-draft"
#define LIST ".mlpbench-files" /* the checksums of what the report wrote */

enum { MOST_FILE_BYTES = 1 << 30 };

/* The data comes last: while it is there, it shows that the others are a report's. */
static const struct format {
    const char *suffix;
    unsigned kinds; /* of the parts that have such a file */
    bool is_drawn;  /* by gnuplot */
} formats[] = {{"txt", PART_TABLE, true}, {"md", PART_TABLE, true}, {"svg", PART_ANY, true},
               {"png", PART_ANY, true},   {"pdf", PART_ANY, true},  {"tex", PART_TABLE, false},
               {"gp", PART_PLOT, false},  {"tsv", PART_ANY, false}};

/* A name that a report may use. */
struct place {
    char name[PARTS_MOST_NAME_BYTES + 8],
        data[PARTS_MOST_NAME_BYTES + 8]; /* `data` is its exhibit's data file, or "" for the page */
    bool is_wanted;
    enum { VACANT, WRITTEN_BY_US, OF_A_REPORT, FOREIGN } holds;
};

struct draft {
    const char *folder;
    char *path;
    struct parts parts;
    GArray *places; /* the page's is the first */
    GString *list;
};

/* Lists the file if it is wanted, once it is seen to be whole. Sets *text if that is not NULL. */
static bool add_place(struct draft *draft, struct place place, const struct format *format,
                      char **text, struct error *error) {
    g_array_insert_val(draft->places, *place.data ? draft->places->len : 0, place);
    if (!place.is_wanted)
        return true;
    size_t size;
    g_autofree char *path = text_format("%s/%s", draft->path, place.name);
    g_autofree char *bytes = file_read(path, MOST_FILE_BYTES, &size, error);
    if (!bytes || (format && format->is_drawn &&
                   !gnuplot_check_whole(bytes, size, format->suffix,
                                        intern_join(draft->folder, "/", place.name), error)))
        return false;
    g_string_append_printf(draft->list, "%s  %s\n", checksum_of_bytes(bytes, size).hex, place.name);
    if (text)
        *text = g_steal_pointer(&bytes);
    return true;
}

static bool has_files(const struct part *part) {
    return part->is_shown || (part->kind == PART_TABLE && part->flags & EXHIBIT_ALWAYS);
}

static bool add_places(struct draft *draft, struct part *part, bool drawn, struct error *error) {
    FOR_EACH (format, formats, COUNT_OF(formats)) {
        if (!(format->kinds & part->kind))
            continue;
        struct place place = {
            .is_wanted = (gnuplot_ending(format->suffix) ? part->is_shown : has_files(part)) &&
                         (drawn || !format->is_drawn)};
        snprintf(place.name, sizeof place.name, "%s.%s", part->name, format->suffix);
        snprintf(place.data, sizeof place.data, "%s.tsv", part->name);
        bool is_embedded = part->kind != PART_TABLE && strcmp(format->suffix, "svg") == 0;
        if (!add_place(draft, place, format, is_embedded ? &part->svg : NULL, error))
            return false;
    }
    return true;
}

static bool draw(const struct draft *draft, const struct part *part, struct error *error) {
    const char *plots = part->kind == PART_PLOT ? "." : intern_take(prefix_path(PREFIX_PLOTS));
    g_autofree char *script =
        text_format("%s/%s.gp", plots, part->kind == PART_TABLE ? "table" : part->name);
    return gnuplot_draw(draft->path, script, part->name, error);
}

static bool write_page_and_list(struct draft *draft, const struct report *report,
                                struct error *error) {
    g_autofree char *page = text_format("%s/" FOLDER_PAGE, draft->path);
    g_autofree char *list = text_format("%s/" LIST, draft->path);
    FILE *file = file_create(page, error);
    if (file)
        page_write(report, &draft->parts, file);
    if (!file || !file_close_written(file, page, error) ||
        !add_place(draft, (struct place){FOLDER_PAGE, .is_wanted = true}, NULL, NULL, error) ||
        !(file = file_create(list, error)))
        return false;
    fputs(draft->list->str, file);
    return file_close_written(file, list, error);
}

/* OF_A_REPORT is for what has been edited or redrawn since, or has no list to vouch for it. */
static bool inspect(const char *folder, struct place *place, const char *list,
                    struct error *error) {
    g_autofree char *path = text_format("%s/%s", folder, place->name);
    g_autofree char *data = text_format("%s/%s", folder, place->data);
    struct stat status;
    struct checksum checksum;
    struct error unused;
    if (lstat(path, &status) != 0)
        place->holds = VACANT;
    else if (S_ISREG(status.st_mode) && list && checksum_of_file(&checksum, path, &unused) &&
             strstr(list, checksum.hex))
        place->holds = WRITTEN_BY_US;
    else
        place->holds = (*place->data ? table_is_data_file(data) : html_is_page(path, PAGE_TITLE))
                           ? OF_A_REPORT
                           : FOREIGN;
    return place->holds != FOREIGN || !place->is_wanted ||
           error_set(
               error,
               "%s is not from a report, so it is not replaced; move it, or name another folder",
               path);
}

/* To the folder `to`, or with NULL to nowhere. */
static bool move(const char *name, const char *from, const char *to, struct error *error) {
    g_autofree char *old = text_format("%s/%s", from, name),
                    *new = text_format("%s/%s", to ? to : from, name);
    return (to ? rename(old, new) : unlink(old)) == 0 ||
           error_set(error, "cannot write %s: %s", new, strerror(errno));
}

static bool publish(const struct draft *draft, struct error *error) {
    struct place *places = (void *)draft->places->data, *end = places + draft->places->len;
    struct error unused;
    g_autofree char *list_path = text_format("%s/" LIST, draft->folder);
    g_autofree char *list = file_read_text(list_path, MOST_FILE_BYTES, &unused);
    g_autofree char *aside = text_format("%s/earlier-XXXXXX", draft->folder);
    bool ok = true, sets_aside = false;
    for (struct place *place = places; ok && place < end; place++) {
        ok = inspect(draft->folder, place, list, error);
        sets_aside |= place->holds == OF_A_REPORT;
    }
    ok = ok && (!sets_aside || g_mkdtemp_full(aside, 0777) ||
                error_set(error, "cannot make the folder %s: %s", aside, strerror(errno)));
    if (ok && sets_aside)
        fprintf(stderr, "Files of an earlier report that may have been changed go to %s\n", aside);
    for (const struct place *place = places; ok && place < end; place++)
        if (place->holds == WRITTEN_BY_US || place->holds == OF_A_REPORT)
            ok =
                move(place->name, draft->folder, place->holds == OF_A_REPORT ? aside : NULL, error);
    ok = ok && move(LIST, draft->path, draft->folder, error);
    while (ok && end-- > places)
        ok = !end->is_wanted || move(end->name, draft->path, draft->folder, error);
    return ok;
}

static bool write_report(struct draft *draft, const struct report *report, struct error *error) {
    struct parts *parts = &draft->parts;
    bool drawn = true, ok = file_make_folders(draft->path, error) &&
                            parts_write(parts, report, draft->path, error);
    parts_add_earlier_plots(parts, draft->folder);
    FOR_EACH (part, parts->items, parts->count)
        drawn =
            drawn && (!ok || interrupt_signal() || !has_files(part) || draw(draft, part, error));
    ok = ok && (!interrupt_signal() ||
                error_set(error, "interrupted, so %s is as it was", draft->folder));
    FOR_EACH (part, parts->items, parts->count)
        ok = ok && add_places(draft, part, drawn, error);
    return ok && write_page_and_list(draft, report, error) && publish(draft, error) && drawn;
}

bool folder_write(const char *folder, const struct report *report, struct error *error) {
    if (!file_make_folders(folder, error))
        return false;
    int lock = open(folder, O_RDONLY | O_DIRECTORY);
    flock(lock, LOCK_EX); /* where there are no locks, one report at a time still works */
    interrupt_watch();
    struct draft draft = {folder,
                          text_format("%s/" DRAFT, folder),
                          {0},
                          g_array_new(false, false, sizeof(struct place)),
                          g_string_new("")};
    file_remove_tree(draft.path); /* of a report that was killed */
    bool ok = write_report(&draft, report, error);
    file_remove_tree(draft.path);
    close(lock);
    parts_free(&draft.parts);
    free(draft.path);
    g_array_unref(draft.places);
    g_string_free(draft.list, true);
    return ok;
}
