#include "regression/stage.h"

#include "base/array.h"
#include "base/file.h"
#include "base/intern.h"
#include "worker/kept_build.h"

#include <sys/stat.h>
#include <unistd.h>

struct stage {
    const char *folder, *root;
    GHashTable *made; /* the places of its real folders; "." is the top */
};

static const char *in_stage(const struct stage *stage, const char *place) {
    return intern_join(stage->folder, "/", place);
}

static const char *parent_of(const char *place) {
    return intern_take(g_path_get_dirname(place));
}

static bool make_folder(const struct stage *stage, const char *place, struct error *error) {
    for (const char *at = place; g_hash_table_add(stage->made, (void *)at);)
        at = parent_of(at);
    return file_make_folders(in_stage(stage, place), error);
}

/* A link within the tree stays within the stage. Whatever cannot be linked is only missed if the
 * plugin needs it, and then that says so. Python must not share its cache with the newer sources.
 */
static void link_neighbours(void *place, void *unused, void *shared) {
    const struct stage *stage = shared;
    (void)unused;
    g_autofree char *folder = g_build_filename(stage->root, place, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *link = g_build_filename(stage->folder, place, name, NULL);
        g_autofree char *real =
            g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
        const char *inside = real ? file_place_in(stage->root, real) : NULL;
        if (strcmp(name, "__pycache__") != 0)
            (void)!symlink(inside ? in_stage(stage, inside) : path, link);
    }
}

static void write_variable(FILE *file, const char *name, const char *value) {
    fprintf(file, "%s=%s%c", name, value, '\0');
}

static bool write_environment(const struct stage *stage, const struct staged_file *files,
                              size_t count, const char *working_place, struct error *error) {
    const char *given = getenv("LD_LIBRARY_PATH"), *folders = given ? given : "", *names = "";
    FOR_EACH (file, files + 1, count - 1) {
        const char *name = file_name_of(file->place);
        if (fnmatch("lib*.so*", name, 0) != 0)
            continue;
        folders = intern_join(in_stage(stage, parent_of(file->place)), ":", folders);
        names = intern_join(name, "/", names); /* a library is listed before those that it needs */
    }
    const char *path = intern_join(in_stage(stage, files->place), "", KEPT_BUILD_SUFFIX);
    FILE *file = file_create(path, error);
    if (!file)
        return false;
    write_variable(file, KEPT_BUILD_ROOT, stage->root);
    write_variable(file, KEPT_BUILD_STAGE, stage->folder);
    write_variable(file, KEPT_BUILD_LIBRARIES, names);
    write_variable(file, "LD_LIBRARY_PATH", folders);
    if (working_place)
        write_variable(file, KEPT_BUILD_FOLDER, in_stage(stage, working_place));
    return file_close_written(file, path, error);
}

bool stage_lay_out(const char *folder, const char *root, const struct staged_file *files,
                   size_t count, struct error *error) {
    g_autoptr(GHashTable) made = intern_table();
    struct stage stage = {folder, root, made};
    g_autofree char *here = realpath(".", NULL);
    const char *working_place = here && count > 1 ? file_place_in(root, here) : NULL;
    bool ok = !working_place || make_folder(&stage, intern(working_place), error);
    FOR_EACH (file, files, count)
        ok = ok && make_folder(&stage, parent_of(file->place), error);
    ok = ok && (count == 1 || write_environment(&stage, files, count, working_place, error));
    for (size_t i = count; ok && i-- > 0;) {
        ok = file_copy(files[i].kept, in_stage(&stage, files[i].place), error);
        chmod(in_stage(&stage, files[i].place), 0755);
    }
    if (ok)
        g_hash_table_foreach(made, link_neighbours, &stage);
    return ok;
}
