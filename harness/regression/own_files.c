#include "regression/own_files.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/prefix.h"
#include "base/text.h"

enum { MOST_DATA_BYTES = 64 << 20, MOST_SUMMED_BYTES = 1 << 20, MOST_NAME_BYTES = 256 };

#define PATH_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_+-./"

static const char *folder_of(const char *path) {
    return intern_take(g_path_get_dirname(path));
}

static bool holds(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* With no link among its folders. The file itself may be one, since it is sought by that name. */
static const char *settle(const char *path) {
    g_autofree char *folder = realpath(folder_of(path), NULL);
    return intern_take(
        g_build_filename(folder ? folder : folder_of(path), file_name_of(path), NULL));
}

static bool is_installation(const char *folder) {
    static const char *const names[] = {"site-packages", "dist-packages", ".local", ".cache", NULL};
    static const char *const marks[] = {
        "pyvenv.cfg", "conda-meta", "bin/nvcc", "bin/nvc", "include/cuda_runtime.h", ".spack"};
    FOR_EACH (mark, marks, COUNT_OF(marks))
        if (holds(folder, *mark))
            return true;
    return g_strv_contains(names, file_name_of(folder));
}

static bool is_the_systems(const char *path) {
    const char *worker = intern_take(prefix_path(PREFIX_WORKER));
    const char *bundled = intern_take(prefix_path(PREFIX_PLUGINS "/bundled"));
    return g_regex_match_simple("^(/usr(/local)?)?/lib(32|64)?/([^/]+-linux-[^/]+/)?[^/]+$", path,
                                G_REGEX_RAW, 0) ||
           file_place_in(folder_of(worker), path) || file_place_in(bundled, path);
}

struct own_root own_files_root(const struct plugin *plugin) {
    const char *path = settle(plugin->path), *root = folder_of(path);
    while (!holds(root, ".git") && !is_installation(root) && root != folder_of(root))
        root = folder_of(root);
    root = holds(root, ".git") ? root : folder_of(path);
    return (struct own_root){root, intern(file_place_in(root, path))};
}

static bool is_own(struct own_root root, const char *path) {
    if (!file_place_in(root.folder, path) || is_the_systems(path))
        return false;
    for (const char *at = folder_of(path); at != root.folder; at = folder_of(at))
        if (is_installation(at))
            return false;
    return true;
}

const char *own_files_place(struct own_root root, const char *path) {
    g_autofree char *real = realpath(path, NULL);
    if (!real || !g_file_test(real, G_FILE_TEST_IS_REGULAR) || !is_own(root, real))
        return NULL;
    const char *named = settle(path);
    return intern(file_place_in(root.folder, is_own(root, named) ? named : real));
}

static const char *encode(const char *place) {
    return intern_take(g_uri_escape_string(place, "/ +,=@()", true));
}

const char *own_files_decode(const char *name) {
    char *place = g_uri_unescape_string(name, NULL);
    return place ? intern_take(place) : intern(name);
}

struct search {
    struct own_root root;
    int64_t since_us;
    json_t *files;
};

/* A file that was written while the plugin ran is its output. */
static void add_data(const struct search *search, const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size > MOST_DATA_BYTES ||
        status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 > search->since_us)
        return;
    struct checksum checksum;
    struct error unused;
    const char *place = own_files_place(search->root, path);
    if (place && !json_object_get(search->files, encode(place)) &&
        checksum_of_file(&checksum, path, &unused))
        json_object_set_new(search->files, encode(place), json_string(checksum.hex));
}

/* Nothing tells which files a process has read, such as the PTX of its kernels. But code that reads
 * a file holds its name, perhaps after a "%s/". A binary also holds the names of its sources. */
static void add_named(const struct search *search, const char *folder, const char *bytes,
                      size_t size) {
    bool is_binary = g_str_has_prefix(bytes, "\177ELF");
    g_autoptr(GRegex) shape = g_regex_new(
        is_binary ? "\\w\\.(?!(c|cc|cpp|cxx|cu|cuh|h|hpp|o)$)[a-z]\\w+$" : "\\w\\.[a-z]\\w*$",
        G_REGEX_RAW, 0, NULL);
    for (size_t at = 0, length; at < size; at += length + 1) {
        for (length = 0; bytes[at + length] && strchr(PATH_LETTERS, bytes[at + length]);)
            length++;
        if (length < 3 || length > MOST_NAME_BYTES || !memchr(bytes + at, '.', length))
            continue;
        g_autofree char *word = g_strndup(bytes + at, length);
        for (const char *name = g_regex_match(shape, word, 0, NULL) ? word : NULL; name;
             name = strchr(name + 1, '/')) {
            add_data(search, folder, name);
            add_data(search, search->root.folder, name);
        }
    }
}

static void add_code(const struct search *search, const char *place) {
    const char *path = intern_join(search->root.folder, "/", place);
    struct error unused;
    size_t size;
    g_autofree char *bytes = file_read(path, SIZE_MAX, &size, &unused);
    if (!bytes)
        return;
    json_object_set_new(search->files, encode(place),
                        json_string(checksum_of_bytes(bytes, size).hex));
    add_named(search, folder_of(path), bytes, size);
}

json_t *own_files_describe(const struct plugin *plugin) {
    struct own_root root = own_files_root(plugin);
    g_autoptr(GHashTable) places = intern_table();
    json_t *files = json_object();
    struct search search = {root, plugin->loaded->since_us, files};
    g_hash_table_add(places, (void *)root.plugin);
    add_code(&search, root.plugin);
    FOR_EACH (path, plugin->loaded->paths, plugin->loaded->count) {
        const char *place = own_files_place(root, *path);
        if (place && g_hash_table_add(places, (void *)place))
            add_code(&search, place);
    }
    json_object_set_new(files, encode(root.plugin), json_string(plugin->checksum.hex));
    return files;
}

/* Summing gigabytes of libraries would lengthen the night, and a new version has a new size. */
static json_t *mark_of(const char *path) {
    struct stat status;
    struct checksum checksum;
    struct error unused;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return status.st_size <= MOST_SUMMED_BYTES && checksum_of_file(&checksum, path, &unused)
               ? json_sprintf("%.8s", checksum.hex)
               : json_sprintf("%lld bytes", (long long)status.st_size);
}

json_t *own_files_describe_installed(const struct plugin *plugin) {
    struct own_root root = own_files_root(plugin);
    json_t *installed = json_object();
    FOR_EACH (path, plugin->loaded->paths, plugin->loaded->count) {
        const char *name = file_name_of(*path);
        name = strcmp(name, "__init__.py") == 0 ? file_name_of(folder_of(*path)) : name;
        if (!own_files_place(root, *path) && settle(*path) != settle(plugin->path) &&
            !g_str_has_prefix(*path, "/proc/"))
            json_object_set_new(installed, name, mark_of(*path));
    }
    return installed;
}
