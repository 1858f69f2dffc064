#include "plan/catalog.h"

#include "base/file.h"
#include "base/prefix.h"
#include "base/text.h"
#include "cell/paper.h"

/* Name -> path, where the first folder that has a name wins. Last come the stand-ins: for each
 * built-in variant, a plugin that describes it and declines to run. */
static GHashTable *list_files(void) {
    GHashTable *files = intern_table();
    const char *variable = getenv("MLPBENCH_PLUGIN_PATH");
    g_auto(GStrv) listed = g_strsplit(variable ? variable : "", ":", 0);
    const char *own[] = {intern_take(prefix_path(PREFIX_PLUGINS)),
                         intern_take(prefix_path(PREFIX_STAND_INS))};
    for (size_t i = 0, count = g_strv_length(listed); i < count + COUNT_OF(own); i++) {
        const char *folder = i < count ? listed[i] : own[i - count];
        g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
        for (const char *file; listing && (file = g_dir_read_name(listing));) {
            if (*file == '.' || !g_str_has_suffix(file, ".so"))
                continue;
            const char *name = intern_take(g_strndup(file, strlen(file) - 3));
            if (!g_hash_table_contains(files, name))
                g_hash_table_insert(files, (void *)name, (void *)intern_join(folder, "/", file));
        }
    }
    return files;
}

GList *catalog_names(void) {
    g_autoptr(GHashTable) files = list_files();
    return g_list_sort(g_hash_table_get_keys(files), (GCompareFunc)strcmp);
}

static const char *path_of_name(const char *typed, struct error *error) {
    struct text_nearest nearest = {.word = paper_variant_meant(typed),
                                   .hint = "; `mlpbench list` shows them"};
    g_autoptr(GHashTable) files = list_files();
    g_autoptr(GList) names = catalog_names();
    const char *found = g_hash_table_lookup(files, g_intern_string(nearest.word));
    for (const GList *name = names; name && !found; name = name->next) {
        text_nearest_offer(&nearest, name->data);
        found = strcasecmp(name->data, nearest.word) == 0 ? g_hash_table_lookup(files, name->data)
                                                          : NULL;
    }
    if (!found && nearest.word != typed)
        error_format(error, "%s is the variant %s, which this mlpbench does not have", typed,
                     nearest.word);
    else if (!found)
        error_format(error, "unknown variant '%.60s'%s", typed,
                     names ? nearest.hint : "; no plugins are installed");
    return found;
}

/* A built-in plugin whose libraries are missing cannot say what it offers, but its stand-in can. */
static struct plugin *prefer_stand_in(struct plugin *plugin, double timeout_s) {
    if (plugin->described || plugin->status != CELL_SKIPPED)
        return plugin;
    struct error ignored;
    const char *path =
        intern_join(intern_take(prefix_path(PREFIX_STAND_INS)), "/", file_name_of(plugin->path));
    struct plugin *stand_in = plugin_open(path, timeout_s, &ignored);
    if (!stand_in)
        return plugin;
    stand_in->reason = plugin->reason;
    plugin_free(plugin);
    return stand_in;
}

/* Returns `plugin`, or the same file if that is there already. */
static struct plugin *enter(struct catalog *catalog, struct plugin *plugin, struct error *error) {
    struct plugin **link = &catalog->plugins;
    while (*link && (*link)->name != plugin->name)
        link = &(*link)->next;
    if (!*link)
        return *link = plugin;
    bool same = strcmp((*link)->checksum.hex, plugin->checksum.hex) == 0 ||
                error_set(error, "%s and %s both call themselves '%s'; give one another name",
                          (*link)->path, plugin->path, plugin->name);
    plugin_free(plugin);
    return same ? *link : NULL;
}

struct plugin *catalog_find(struct catalog *catalog, const char *name, const char *folder,
                            struct error *error) {
    bool is_path = strchr(name, '/') || strstr(name, ".so") || file_is_python(name);
    const char *path =
        is_path ? intern_take(file_resolve(folder, name)) : path_of_name(name, error);
    double timeout_s = catalog->timeout_s > 0 ? catalog->timeout_s : params_default().timeout_s;
    catalog->by_path = catalog->by_path ? catalog->by_path : intern_table();
    struct plugin *plugin = g_hash_table_lookup(catalog->by_path, path);
    if (path && !plugin && (plugin = plugin_open(path, timeout_s, error)))
        plugin = enter(catalog, prefer_stand_in(plugin, timeout_s), error);
    g_hash_table_insert(catalog->by_path, (void *)path, plugin);
    return plugin;
}

void catalog_free(struct catalog *catalog) {
    while (catalog->plugins) {
        struct plugin *plugin = catalog->plugins;
        catalog->plugins = plugin->next;
        plugin_free(plugin);
    }
    g_clear_pointer(&catalog->by_path, g_hash_table_unref);
}
