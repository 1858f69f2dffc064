#include "sweep/catalog.h"

#include "base/file.h"
#include "base/prefix.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/published.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define USUAL_TIMEOUT_S 600

static void add_folder(json_t *files, const char *folder) {
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        size_t length = strlen(entry->d_name);
        if (length <= 3 || entry->d_name[0] == '.' ||
            strcmp(entry->d_name + length - 3, ".so") != 0)
            continue;
        char *name = text_format("%.*s", (int)length - 3, entry->d_name);
        char *path = text_format("%s/%s", folder, entry->d_name);
        if (!json_object_get(files, name))
            json_object_set_new_nocheck(files, name, json_string_nocheck(path));
        free(name);
        free(path);
    }
    if (listing)
        closedir(listing);
}

/* Name -> path, where the first folder that has a name wins. Last come the stand-ins: for each
 * built-in variant, a plugin that describes it and declines to run. */
static json_t *list_files(void) {
    json_t *files = json_object();
    const char *variable = getenv("MLPBENCH_PLUGIN_PATH");
    char *folders = text_copy(variable ? variable : "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        add_folder(files, folder);
    free(folders);
    const char *own[] = {PREFIX_PLUGINS, PREFIX_STAND_INS};
    for (size_t i = 0; i < 2; i++) {
        char *folder = prefix_path(own[i]);
        add_folder(files, folder);
        free(folder);
    }
    return files;
}

json_t *catalog_names(void) {
    json_t *files = list_files(), *names = json_array(), *path;
    const char *name;
    json_object_foreach (files, name, path) {
        size_t at = 0;
        while (at < json_array_size(names) &&
               strcmp(json_string_value(json_array_get(names, at)), name) < 0)
            at++;
        json_array_insert_new(names, at, json_string_nocheck(name));
    }
    json_decref(files);
    return names;
}

/* Release with free(). */
static char *path_of_name(const char *typed, struct error *error) {
    const struct published_version *version = published_for_version(typed);
    struct text_nearest nearest = {.word = version ? version->variant : typed,
                                   .hint = "; `mlpbench list` shows them"};
    json_t *files = list_files(), *path, *found = json_object_get(files, nearest.word);
    const char *name;
    json_object_foreach (files, name, path) {
        text_nearest_offer(&nearest, name);
        if (!found && strcasecmp(name, nearest.word) == 0)
            found = path;
    }
    char *result = found ? text_copy(json_string_value(found)) : NULL;
    if (!found && version)
        error_format(error, "%s is the variant %s, which this mlpbench does not have", typed,
                     version->variant);
    else if (!found && json_object_size(files) > 0)
        error_format(error, "unknown variant '%.60s'%s", typed, nearest.hint);
    else if (!found)
        error_format(error, "unknown variant '%.60s'; no plugins are installed", typed);
    json_decref(files);
    return result;
}

/* A built-in plugin whose libraries are missing cannot say what it offers, but its stand-in can. */
static struct plugin *prefer_stand_in(struct plugin *plugin, double timeout_s) {
    if (plugin->described || !plugin->status || strcmp(plugin->status, STATUS_SKIPPED) != 0)
        return plugin;
    char *folder = prefix_path(PREFIX_STAND_INS);
    char *path = text_format("%s/%s", folder, file_name_of(plugin->path));
    struct error ignored;
    struct plugin *stand_in = plugin_open(path, timeout_s, &ignored);
    free(folder);
    free(path);
    if (!stand_in)
        return plugin;
    free(stand_in->reason);
    stand_in->reason = text_copy(plugin->reason);
    plugin_free(plugin);
    return stand_in;
}

/* Returns the place of `plugin` in the list, or of the same file if that is there already. */
static bool enter(struct catalog *catalog, struct plugin *plugin, json_int_t *position,
                  struct error *error) {
    struct plugin **link = &catalog->plugins;
    for (*position = 0; *link; link = &(*link)->next, ++*position) {
        if (strcmp((*link)->name, plugin->name) != 0)
            continue;
        bool same = strcmp((*link)->checksum.hex, plugin->checksum.hex) == 0 ||
                    error_set(error, "%s and %s both call themselves '%s'; give one another name",
                              (*link)->path, plugin->path, plugin->name);
        plugin_free(plugin);
        return same;
    }
    *link = plugin;
    return true;
}

static struct plugin *find_path(struct catalog *catalog, const char *path, struct error *error) {
    if (!catalog->positions)
        catalog->positions = json_object();
    json_int_t position = json_integer_value(json_object_get(catalog->positions, path));
    if (!json_object_get(catalog->positions, path)) {
        double timeout_s = catalog->timeout_s > 0 ? catalog->timeout_s : USUAL_TIMEOUT_S;
        struct plugin *opened = plugin_open(path, timeout_s, error);
        if (!opened || !enter(catalog, prefer_stand_in(opened, timeout_s), &position, error))
            return NULL;
        json_object_set_new_nocheck(catalog->positions, path, json_integer(position));
    }
    struct plugin *plugin = catalog->plugins;
    for (; plugin && position > 0; position--)
        plugin = plugin->next;
    return plugin;
}

struct plugin *catalog_find(struct catalog *catalog, const char *name, const char *folder,
                            struct error *error) {
    bool is_path = strchr(name, '/') || strstr(name, ".so") || file_is_python(name);
    char *path = is_path ? file_resolve(folder, name) : path_of_name(name, error);
    struct plugin *plugin = path ? find_path(catalog, path, error) : NULL;
    free(path);
    return plugin;
}

void catalog_free(struct catalog *catalog) {
    while (catalog->plugins) {
        struct plugin *plugin = catalog->plugins;
        catalog->plugins = plugin->next;
        plugin_free(plugin);
    }
    json_decref(catalog->positions);
    *catalog = (struct catalog){0};
}
