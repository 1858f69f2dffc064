#include "regression/plugin_archive.h"

#include "base/file.h"
#include "base/intern.h"
#include "regression/own_files.h"
#include "regression/stage.h"

#define LIST_FILE "files.json"

static bool is_checksum(const char *name) {
    return name && strlen(name) == sizeof(struct checksum) - 1 &&
           strspn(name, "0123456789abcdef") == strlen(name);
}

static const char *folder_name(struct plugin_build build) {
    return is_checksum(build.checksum) ? build.checksum : "unknown";
}

static const char *path_in(const struct history *history, struct plugin_build build,
                           const char *name) {
    return intern_take(
        g_build_filename(history->machine_folder, "plugins", folder_name(build), name, NULL));
}

/* The plugin comes first. Its place is NULL if it is alone. Release `items` with free(). */
struct kept_files {
    struct staged_file *items;
    size_t count;
};

static void kept_files_free(struct kept_files *files) {
    free(files->items);
}

/* For a plugin that is alone, the name of its copy need only say how to load it. */
static struct kept_files files_of(const struct history *history, struct plugin_build build,
                                  const json_t *list) {
    struct kept_files files = {0};
    const char *alone = build.file && file_is_python(build.file) ? "plugin.py" : "plugin.so", *name;
    json_t *checksum;
    json_object_foreach ((json_t *)list, name, checksum) {
        const char *place = own_files_decode(name);
        APPEND(files.items, files.count) =
            (struct staged_file){place, path_in(history, build, intern_join("files", "/", place)),
                                 intern_member(list, name)};
    }
    if (files.count == 0)
        APPEND(files.items, files.count) =
            (struct staged_file){NULL, path_in(history, build, alone), folder_name(build)};
    return files;
}

/* Whatever the order in which the files were loaded. */
static struct checksum identity_of(const json_t *list) {
    g_autofree char *sorted = json_dumps(list, JSON_SORT_KEYS | JSON_COMPACT);
    g_autofree char *text =
        g_strconcat(json_object_iter_key(json_object_iter((json_t *)list)), sorted, NULL);
    return checksum_of_bytes(text, strlen(text));
}

static struct kept_files read_files(const struct history *history, struct plugin_build build) {
    json_auto_t *list = json_load_file(path_in(history, build, LIST_FILE), 0, NULL);
    return files_of(history, build, list);
}

static bool has_checksum(const char *path, const char *expected, struct error *error) {
    struct checksum checksum;
    return checksum_of_file(&checksum, path, error) &&
           (g_strcmp0(checksum.hex, expected) == 0 ||
            error_set(error, "%s is not the file that was kept", path));
}

bool plugin_archive_has(const struct history *history, struct plugin_build build,
                        struct error *error) {
    const char *path = path_in(history, build, LIST_FILE);
    json_auto_t *list = json_load_file(path, 0, NULL);
    AUTO(kept_files_free) struct kept_files files = files_of(history, build, list);
    bool ok = !files.items->place || strcmp(identity_of(list).hex, folder_name(build)) == 0 ||
              error_set(error, "%s is not the file that was kept", path);
    FOR_EACH (file, files.items, files.count)
        ok = ok && has_checksum(file->kept, file->checksum, error);
    return ok;
}

static bool copy_in(const struct staged_file *file, const char *from, struct error *error) {
    g_autofree char *folder = g_path_get_dirname(file->kept);
    return file_make_folders(folder, error) && file_copy(from, file->kept, error) &&
           (has_checksum(file->kept, file->checksum, error) ||
            error_set(error, "%s changed during the night", from));
}

static bool write_list(const json_t *list, const char *path, struct error *error) {
    const char *draft = intern_join(path, ".", "tmp");
    FILE *file = file_create(draft, error);
    if (file)
        json_print(list, file);
    return file_replace(file, draft, path, error);
}

bool plugin_archive_add(const struct history *history, const struct plugin *plugin, json_t *entry,
                        struct error *error) {
    json_auto_t *list = own_files_describe(plugin);
    bool is_alone = json_object_size(list) == 1;
    struct checksum identity = is_alone ? plugin->checksum : identity_of(list);
    struct plugin_build build = {plugin->path, identity.hex};
    json_object_update_new(entry,
                           json_pack("{ss sO so}", "identity", identity.hex, "own_files", list,
                                     "installed", own_files_describe_installed(plugin)));
    if (plugin_archive_has(history, build, error))
        return true;
    AUTO(kept_files_free)
    struct kept_files files = files_of(history, build, is_alone ? NULL : list);
    const char *root = own_files_root(plugin).folder;
    FOR_EACH (file, files.items, files.count)
        if (!copy_in(file, is_alone ? plugin->path : intern_join(root, "/", file->place), error))
            return false;
    return is_alone || write_list(list, path_in(history, build, LIST_FILE), error);
}

struct plugin *plugin_archive_open(const struct history *history, struct plugin_build build,
                                   const struct plugin *current, double timeout_s,
                                   struct error *error) {
    AUTO(kept_files_free) struct kept_files files = read_files(history, build);
    struct staged_file *plugin = files.items;
    struct own_root root = own_files_root(current);
    if (!plugin->place)
        plugin->place = file_is_python(plugin->kept) == file_is_python(current->path)
                            ? root.plugin
                            : file_name_of(plugin->kept);
    g_autofree char *scratch = realpath(history->scratch, NULL);
    const char *stage = intern_join(scratch ? scratch : history->scratch, "/", folder_name(build));
    const char *path = intern_join(stage, "/", plugin->place);
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
                   stage_lay_out(stage, root.folder, files.items, files.count, error)
               ? plugin_open(path, timeout_s, error)
               : NULL;
}

static bool is_named_in(const struct kept_files *files, const char *path) {
    bool is_named = false;
    FOR_EACH (file, files->items, files->count) {
        struct error unused;
        size_t size;
        g_autofree char *bytes = is_named ? NULL : file_read(file->kept, SIZE_MAX, &size, &unused);
        is_named |= bytes && memmem(bytes, size, path, strlen(path));
    }
    return is_named;
}

/* A relative path was the worker's, which worked in the stage. */
static bool was_loaded(const struct plugin *opened, struct own_root root, const char *place) {
    FOR_EACH (path, opened->loaded->paths, opened->loaded->count)
        if (**path == '/' && own_files_place(root, *path) == place)
            return true;
    return false;
}

const char *plugin_archive_find_stray(const struct history *history, struct plugin_build build,
                                      const struct plugin *opened, const struct plugin *current) {
    AUTO(kept_files_free) struct kept_files files = read_files(history, build);
    struct own_root root = own_files_root(current);
    struct error unused;
    FOR_EACH (file, files.items + 1, files.count - 1) {
        const char *path = intern_join(root.folder, "/", file->place);
        bool is_data = !file_is_python(path) && !strstr(file_name_of(path), ".so");
        if (!has_checksum(path, file->checksum, &unused) &&
            (is_data ? is_named_in(&files, path) : was_loaded(opened, root, file->place)))
            return file->place;
    }
    return NULL;
}

void plugin_archive_prune(const struct history *history, GHashTable *needed) {
    const char *folder = intern_join(history->machine_folder, "/", "plugins");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (is_checksum(name) && !g_hash_table_contains(needed, intern(name)))
            file_remove_tree(intern_join(folder, "/", name));
}
