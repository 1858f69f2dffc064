#include "report/plot/picture.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"
#include "report/formats/gnuplot.h"
#include "report/plot/script.h"

#include <errno.h>
#include <sys/stat.h>

/* A script's last line has its own checksum and its data's, by which an edit shows. */
#define SEAL "# As written: "

enum { MOST_FILE_BYTES = 1 << 30 };

/* NULL if it has none that gnuplot draws. */
static const char *format_of(const char *path) {
    const char *name = file_name_of(path), *dot = strrchr(name, '.');
    const char *suffix = dot && dot > name ? intern_take(g_ascii_strdown(dot + 1, -1)) : "";
    return gnuplot_ending(suffix) ? suffix : NULL;
}

bool picture_check_name(const char *path, struct error *error) {
    return format_of(path) || error_set(error, "%s: the name must end in .svg, .png or .pdf", path);
}

static const char *seal_of(const char *script, size_t length, const char *data_path) {
    struct checksum data = {""};
    struct error unused;
    checksum_of_file(&data, data_path, &unused);
    return intern_format(SEAL "%.16s %.16s", checksum_of_bytes(script, length).hex, data.hex);
}

static bool seal(const struct picture_files *files, struct error *error) {
    size_t size;
    g_autofree char *script = file_read(files->script, MOST_FILE_BYTES, &size, error);
    FILE *file = script ? file_create(files->script, error) : NULL;
    if (file)
        fprintf(file, "%s%s\n", script, seal_of(script, size, files->data));
    return file && file_close_written(file, files->script, error);
}

static bool is_as_sealed(const struct picture_files *files) {
    struct error unused;
    size_t size;
    g_autofree char *script = file_read(files->script, MOST_FILE_BYTES, &size, &unused);
    char *last = script ? g_strrstr(script, SEAL) : NULL;
    return last &&
           strcmp(g_strchomp(last), seal_of(script, (size_t)(last - script), files->data)) == 0;
}

static bool is_there(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool check_places(const struct picture_files *files, struct error *error) {
    bool has_script = script_is_ours(files->script);
    const char *foreign = is_there(files->script) && !has_script ? files->script
                          : is_there(files->data) && !has_script && !table_is_data_file(files->data)
                              ? files->data
                              : NULL;
    return !foreign || error_set(error,
                                 "%s is not from a plot, so it is not replaced; move it, or "
                                 "name another file",
                                 foreign);
}

static bool move(const char *from, const char *to, struct error *error) {
    return rename(from, to) == 0 || error_set(error, "cannot write %s: %s", to, strerror(errno));
}

static const char *new_folder(const char *parent, const char *name, struct error *error) {
    g_autofree char *path = text_format("%s/%s-XXXXXX", parent, name);
    if (g_mkdtemp_full(path, 0777))
        return intern(path);
    error_format(error, "cannot write in %s: %s", parent, strerror(errno));
    return NULL;
}

static bool set_edits_aside(struct picture_files *files, const char *folder, struct error *error) {
    const char *paths[] = {files->script, files->data};
    if ((!is_there(files->script) && !is_there(files->data)) || is_as_sealed(files))
        return true;
    bool ok = (files->aside = new_folder(folder, "earlier", error)) != NULL;
    FOR_EACH (path, paths, COUNT_OF(paths))
        ok = ok && (!is_there(*path) ||
                    move(*path, intern_join(files->aside, "/", file_name_of(*path)), error));
    return ok;
}

static struct picture_files files_at(const char *stem) {
    return (struct picture_files){intern_join(stem, ".", "tsv"),
                                  .script = intern_join(stem, ".", "gp")};
}

static bool draw(const char *draft, const char *name, const char *path, struct error *error) {
    const char *stem = intern_join(draft, "/", name),
               *picture = intern_join(stem, ".", format_of(path));
    size_t size;
    if (!gnuplot_draw(draft, intern_join("./", "", intern_join(name, ".", "gp")), "the plot",
                      error))
        return false;
    g_autofree char *bytes = file_read(picture, MOST_FILE_BYTES, &size, error);
    return bytes && gnuplot_check_whole(bytes, size, format_of(path), path, error) &&
           move(picture, path, error);
}

bool picture_write(const struct plot *plot, const char *path, struct picture_files *files,
                   struct error *error) {
    const char *stem = intern_take(g_strndup(path, (size_t)(strrchr(path, '.') - path)));
    const char *folder = intern_take(g_path_get_dirname(path)), *name = file_name_of(stem), *draft;
    *files = files_at(stem);
    if (!check_places(files, error) || !file_make_folders(folder, error) ||
        !(draft = new_folder(folder, ".mlpbench-plot", error)))
        return false;
    struct picture_files drafts = files_at(intern_join(draft, "/", name));
    bool ok = script_write(plot, draft, name, format_of(path), error) && seal(&drafts, error) &&
              set_edits_aside(files, folder, error);
    bool drawn = ok && draw(draft, name, path, error);
    ok = ok && move(drafts.data, files->data, error) && move(drafts.script, files->script, error);
    file_remove_tree(draft);
    return ok && drawn;
}
