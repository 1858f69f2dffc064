#include "regression/keeping.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_checksum(const char *name) {
    return strlen(name) == sizeof(struct checksum) - 1 &&
           strspn(name, "0123456789abcdef") == strlen(name);
}

/* The checksum stands for the content, so the name need only say how to load it. */
static char *copy_path(const struct archive *archive, const char *checksum, const char *file) {
    return text_format("%s/plugins/%s/plugin.%s", archive->machine_folder,
                       is_checksum(checksum) ? checksum : "unknown",
                       file_is_python(file) ? "py" : "so");
}

static char *path_of(const struct archive *archive, const json_t *build) {
    return copy_path(archive, json_get_text(build, "checksum", ""),
                     json_get_text(build, "file", ""));
}

static bool is_sound(const char *path, const char *wanted, struct error *error) {
    struct checksum checksum;
    return checksum_of_file(&checksum, path, error) &&
           (strcmp(checksum.hex, wanted) == 0 ||
            error_set(error, "%s is not the file that was kept", path));
}

bool keeping_add(const struct archive *archive, const struct plugin *plugin, struct error *error) {
    char *path = copy_path(archive, plugin->checksum.hex, plugin->path);
    char *folder = file_folder_of(path);
    bool ok = is_sound(path, plugin->checksum.hex, error) ||
              (file_make_folders(folder, error) && file_copy(plugin->path, path, error) &&
               (is_sound(path, plugin->checksum.hex, error) ||
                error_set(error, "%s changed as it was being copied", plugin->path)));
    free(path);
    free(folder);
    return ok;
}

bool keeping_has(const struct archive *archive, const json_t *build, struct error *error) {
    char *path = path_of(archive, build);
    bool has = is_sound(path, json_get_text(build, "checksum", ""), error);
    free(path);
    return has;
}

/* Whatever cannot be linked is only missed if the plugin needs it, and then that says so. */
static void link_neighbours(const char *stage, const char *plugin_path) {
    char *folder = file_folder_of(plugin_path), *real = realpath(folder, NULL);
    DIR *listing = real ? opendir(real) : NULL;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        char *target = text_format("%s/%s", real, entry->d_name);
        char *link = text_format("%s/%s", stage, entry->d_name);
        if (symlink(target, link) != 0)
            errno = 0;
        free(target);
        free(link);
    }
    if (listing)
        closedir(listing);
    free(folder);
    free(real);
}

struct plugin *keeping_open(const struct archive *archive, const json_t *build,
                            const struct plugin *current, double timeout_s, struct error *error) {
    char *kept = path_of(archive, build), *kept_folder = file_folder_of(kept);
    char *stage = text_format("%s/%s", archive->scratch, file_name_of(kept_folder));
    bool same_kind = file_is_python(kept) == file_is_python(current->path);
    char *path = text_format("%s/%s", stage, file_name_of(same_kind ? current->path : kept));
    bool ok = file_is_folder(stage) && file_exists(path);
    if (!ok && file_make_folders(stage, error) && file_copy(kept, path, error)) {
        link_neighbours(stage, current->path);
        ok = true;
    }
    struct plugin *plugin = ok ? plugin_open(path, timeout_s, error) : NULL;
    free(kept);
    free(kept_folder);
    free(stage);
    free(path);
    return plugin;
}

void keeping_prune(const struct archive *archive, const json_t *needed) {
    char *folder = text_format("%s/plugins", archive->machine_folder);
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        char *path = text_format("%s/%s", folder, entry->d_name);
        if (is_checksum(entry->d_name) && !json_object_get(needed, entry->d_name))
            file_remove_tree(path);
        free(path);
    }
    if (listing)
        closedir(listing);
    free(folder);
}
