#include "regression/plugin_archive.h"

#include "base/file.h"

#include <unistd.h>

static bool is_checksum(const char *name) {
    return name && strlen(name) == sizeof(struct checksum) - 1 &&
           strspn(name, "0123456789abcdef") == strlen(name);
}

static const char *folder_name(struct plugin_build build) {
    return is_checksum(build.checksum) ? build.checksum : "unknown";
}

/* The checksum stands for the content, so the name need only say how to load it. */
static char *path_of(const struct history *history, struct plugin_build build) {
    return g_strdup_printf("%s/plugins/%s/plugin.%s", history->machine_folder, folder_name(build),
                           build.file && file_is_python(build.file) ? "py" : "so");
}

bool plugin_archive_has(const struct history *history, struct plugin_build build,
                        struct error *error) {
    g_autofree char *path = path_of(history, build);
    struct checksum checksum;
    return checksum_of_file(&checksum, path, error) &&
           (strcmp(checksum.hex, folder_name(build)) == 0 ||
            error_set(error, "%s is not the file that was kept", path));
}

bool plugin_archive_add(const struct history *history, const struct plugin *plugin,
                        struct error *error) {
    struct plugin_build build = {plugin->path, plugin->checksum.hex};
    g_autofree char *path = path_of(history, build);
    g_autofree char *folder = g_path_get_dirname(path);
    return plugin_archive_has(history, build, error) ||
           (file_make_folders(folder, error) && file_copy(plugin->path, path, error) &&
            (plugin_archive_has(history, build, error) ||
             error_set(error, "%s changed as it was being copied", plugin->path)));
}

/* Whatever cannot be linked is only missed if the plugin needs it, and then that says so. */
static void link_neighbours(const char *stage, const char *plugin_path) {
    g_autofree char *folder = g_path_get_dirname(plugin_path);
    g_autofree char *real = realpath(folder, NULL);
    g_autoptr(GDir) listing = real ? g_dir_open(real, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        (void)!symlink(intern_join(real, "/", name), intern_join(stage, "/", name));
}

struct plugin *plugin_archive_open(const struct history *history, struct plugin_build build,
                                   const struct plugin *current, double timeout_s,
                                   struct error *error) {
    g_autofree char *kept = path_of(history, build);
    bool same_kind = file_is_python(kept) == file_is_python(current->path);
    const char *stage = intern_join(history->scratch, "/", folder_name(build));
    const char *path = intern_join(stage, "/", file_name_of(same_kind ? current->path : kept));
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        if (!file_make_folders(stage, error) || !file_copy(kept, path, error))
            return NULL;
        link_neighbours(stage, current->path);
    }
    return plugin_open(path, timeout_s, error);
}

void plugin_archive_prune(const struct history *history, GHashTable *needed) {
    const char *folder = intern_join(history->machine_folder, "/", "plugins");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (is_checksum(name) && !g_hash_table_contains(needed, g_intern_string(name)))
            file_remove_tree(intern_join(folder, "/", name));
}
