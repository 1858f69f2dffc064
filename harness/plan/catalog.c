#include "plan/catalog.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/interrupt.h"
#include "base/prefix.h"
#include "base/text.h"
#include "cell/names.h"
#include "cell/paper.h"

#include <mlpbench/variant.h>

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
    const char *found = g_hash_table_lookup(files, intern(nearest.word));
    for (const GList *name = names; name && !found; name = name->next) {
        text_nearest_offer(&nearest, name->data);
        found = strcasecmp(name->data, nearest.word) == 0 ? g_hash_table_lookup(files, name->data)
                                                          : NULL;
    }
    if (!found && nearest.word != typed)
        error_format(error, "%s is the variant %s, which this mlpbench does not have", typed,
                     nearest.word);
    else if (!found && keys_find(typed))
        error_format(error, "'%s' is not of the form KEY=LIST, such as batch=32,64", typed);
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

/* Takes the place of a file that is there, but is no plugin. */
static struct plugin *forgive(struct catalog *catalog, const char *path, const char *reason) {
    struct stat status;
    struct error unused;
    if (!catalog->forgives || interrupt_signal() || lstat(path, &status) != 0)
        return NULL;
    const char *file = file_name_of(path), *dot = strrchr(file, '.');
    struct plugin *plugin = memory_zeroed(1, sizeof *plugin);
    *plugin = (struct plugin){
        .path = path,
        .name = intern_format("%.*s", (int)(dot && dot > file ? dot - file : INT_MAX), file),
        .precisions = MLPBENCH_FP32,
        .default_precision = MLPBENCH_FP32,
        .status = CELL_FAILED,
        .reason = intern_format("%s", reason),
    };
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        checksum_of_file(&plugin->checksum, path, &unused);
    catalog->forgiven_count++;
    return plugin;
}

static struct plugin *open_once(struct catalog *catalog, const char *path, struct error *error) {
    struct stat file;
    const char *inode = stat(path, &file) == 0 ? intern_format("%ju %ju", (uintmax_t)file.st_dev,
                                                               (uintmax_t)file.st_ino)
                                               : path;
    struct plugin *plugin = g_hash_table_lookup(catalog->by_inode, inode), **end;
    if (plugin)
        return plugin;
    double timeout_s = catalog->timeout_s > 0 ? catalog->timeout_s : params_default().timeout_s;
    plugin = plugin_open(path, timeout_s, error);
    plugin = plugin ? prefer_stand_in(plugin, timeout_s) : forgive(catalog, path, error->text);
    for (end = &catalog->plugins; *end;)
        end = &(*end)->next;
    g_hash_table_insert(catalog->by_inode, (void *)inode, plugin);
    g_hash_table_insert(catalog->typed_paths, plugin, (void *)path);
    return *end = plugin;
}

struct plugin *catalog_find(struct catalog *catalog, const char *name, const char *folder,
                            struct error *error) {
    bool is_path = strchr(name, '/') || strstr(name, ".so") || file_is_python(name);
    const char *path =
        is_path ? intern_take(file_resolve(folder, name)) : path_of_name(name, error);
    if (!catalog->by_path) {
        catalog->by_path = intern_table();
        catalog->by_inode = intern_table();
        catalog->typed_paths = intern_table();
    }
    struct plugin *plugin = g_hash_table_lookup(catalog->by_path, path);
    if (path && !plugin)
        g_hash_table_insert(catalog->by_path, (void *)path,
                            plugin = open_once(catalog, path, error));
    return plugin;
}

/* One that did not load is named after its file, and so is also told from the files of that name.
 */
static void name_namesakes_apart(struct catalog *catalog, const char *name) {
    g_autoptr(GPtrArray) plugins = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    const char *file = NULL;
    for (struct plugin *each = catalog->plugins; each; each = each->next)
        if (each->name == name && !each->described)
            file = file_name_of(each->path);
    for (struct plugin *each = catalog->plugins; each; each = each->next) {
        if (each->name != name && g_strcmp0(file, file_name_of(each->path)) != 0)
            continue;
        g_ptr_array_add(plugins, each);
        g_ptr_array_add(paths, g_hash_table_lookup(catalog->typed_paths, each));
    }
    g_autofree const char **parts = names_parts_of((const char **)paths->pdata, paths->len);
    for (size_t i = 0; plugins->len > 1 && i < plugins->len; i++) {
        struct plugin *plugin = plugins->pdata[i];
        if (plugin->name == name)
            plugin->name = intern_join(name, "@", parts ? parts[i] : intern_format("%zu", i + 1));
    }
}

void catalog_name_apart(struct catalog *catalog) {
    g_autoptr(GHashTable) names = intern_table();
    for (const struct plugin *plugin = catalog->plugins; plugin; plugin = plugin->next)
        g_hash_table_add(names, (void *)plugin->name);
    for (const struct plugin *plugin = catalog->plugins; plugin; plugin = plugin->next)
        if (g_hash_table_remove(names, plugin->name))
            name_namesakes_apart(catalog, plugin->name);
}

void catalog_free(struct catalog *catalog) {
    while (catalog->plugins) {
        struct plugin *plugin = catalog->plugins;
        catalog->plugins = plugin->next;
        plugin_free(plugin);
    }
    g_clear_pointer(&catalog->by_path, g_hash_table_unref);
    g_clear_pointer(&catalog->by_inode, g_hash_table_unref);
    g_clear_pointer(&catalog->typed_paths, g_hash_table_unref);
}
