#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "dataset/npz_file.h"
#include "dataset/stream.h"

#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* Deep enough for torchvision's data/MNIST/raw/. */
enum { MOST_DEPTH = 2, MOST_FOLDERS = 1000 };

#define PART "(?<part>train|t10k|test)"
#define CONTENT "(?:images?|imgs?|data|x|(?<labels>labels?|lbls?|y))"

/* A pattern's first group is the prefix. */
static const struct {
    const char *pattern, *usual_names[SOURCE_ROLES];
} forms[SOURCE_FORMS] = {
    [SOURCE_IDX] = {"^(.*)" PART "[-_.](images|(?<labels>labels))"
                    "([-_.]idx[1-4][-_.](ubyte|short|int))?(\\.gz)?$",
                    {"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte",
                     "t10k-labels-idx1-ubyte"}},
    [SOURCE_NPZ] = {"^(.*)\\.npz$", {"mnist.npz"}},
    [SOURCE_CSV] = {"^(.*)" PART "([-_ ][a-z0-9]+)?\\.[ct]sv(\\.gz|\\.zip)?$",
                    {[SOURCE_TRAIN] = "train.csv", [SOURCE_TEST] = "test.csv"}},
    [SOURCE_NPY] = {"^(.*?)(?:" PART "[-_.]?" CONTENT "|(?<![a-z])" CONTENT "[-_.]?" PART
                    ")\\.np(y|y\\.gz|z)$",
                    {"of the array x_train", "of the array y_train", "of the array x_test",
                     "of the array y_test"}},
};

struct search {
    GRegex *patterns[SOURCE_FORMS];
    char *prefix;               /* the one asked for, or NULL */
    json_t *sets[SOURCE_FORMS]; /* folder and prefix -> an array of paths for each role */
    json_t *queue;              /* folders still to look in */
};

/* What a file's name says. Its form is SOURCE_FORMS if it says nothing. */
struct naming {
    enum source_form form;
    enum source_role role;
    int prefix_length;
};

/* Backwards, since a .npz file that is named for one array may or may not be the whole set. */
static struct naming naming_of(const struct search *search, const char *path) {
    for (enum source_form form = SOURCE_FORMS; form-- > 0;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(search->patterns[form], file_name_of(path), 0, &match) ||
            (form == SOURCE_NPY && npz_file_is_named(path) && npz_file_has_several(path)))
            continue;
        g_autofree char *part = g_match_info_fetch_named(match, "part");
        g_autofree char *labels = g_match_info_fetch_named(match, "labels");
        bool test = part && strcasecmp(part, "train") != 0;
        struct naming naming = {form, 2U * test + (labels && *labels), 0};
        g_match_info_fetch_pos(match, 1, NULL, &naming.prefix_length);
        return naming;
    }
    return (struct naming){.form = SOURCE_FORMS};
}

/* The most preferred that has any file, or SOURCE_FORMS. */
static enum source_form form_found(const struct search *search) {
    enum source_form form = 0;
    while (form < SOURCE_FORMS && json_object_size(search->sets[form]) == 0)
        form++;
    return form;
}

/* Prefixes match whatever their case, and with or without their last separator. */
static bool same_prefix(const char *name, size_t length, const char *wanted) {
    size_t wanted_length = strlen(wanted);
    while (length > 0 && strchr("-_.", name[length - 1]))
        length--;
    while (wanted_length > 0 && strchr("-_.", wanted[wanted_length - 1]))
        wanted_length--;
    return length == wanted_length && strncasecmp(name, wanted, length) == 0;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.'; /* which also leaves out macOS's ._ companions */
}

/* Paths need not be UTF-8. */
static void append_path(json_t *array, const char *path) {
    json_array_append_new(array, json_string_nocheck(path));
}

static void note_file(struct search *search, const char *folder, const char *name,
                      struct naming naming, const char *path) {
    if (search->prefix && !same_prefix(name, (size_t)naming.prefix_length, search->prefix))
        return;
    json_t *sets = search->sets[naming.form];
    g_autofree char *key = text_format("%s/%.*s", folder, naming.prefix_length, name);
    if (!json_object_get(sets, key))
        json_object_set_new_nocheck(sets, key, json_pack("[[][][][]]"));
    append_path(json_array_get(json_object_get(sets, key), naming.role), path);
}

/* Notes the files in `folder` as belonging to `home`. They differ inside a folder that is named
 * like the file that it holds, as some unpackers leave it. */
static void scan(struct search *search, const char *folder, const char *home) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        g_autofree char *path = text_format("%s/%s", folder, name);
        struct naming naming = naming_of(search, path);
        bool named = naming.form < SOURCE_FORMS;
        if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (named)
                note_file(search, home, name, naming, path);
        } else if (folder == home && named) {
            scan(search, path, home);
        } else if (folder == home && json_array_size(search->queue) < MOST_FOLDERS) {
            append_path(search->queue, path);
        }
        free(entries[i]);
    }
    free(entries);
}

/* Level by level, stopping at the first level that has any such file. */
static void search_levels(struct search *search, const char *root) {
    append_path(search->queue, root);
    for (int depth = 0; depth <= MOST_DEPTH && form_found(search) == SOURCE_FORMS; depth++) {
        json_t *level = search->queue, *folder;
        search->queue = json_array();
        size_t i;
        json_array_foreach (level, i, folder)
            scan(search, json_string_value(folder), json_string_value(folder));
        json_decref(level);
    }
}

/* Of several copies, reads the first in order of name, which puts plain before packed. */
static bool choose_copy(struct source *source, enum source_role role, const json_t *paths,
                        struct error *error) {
    const char *chosen = source->paths[role] =
        text_copy(json_string_value(json_array_get(paths, 0)));
    for (size_t i = 1; i < json_array_size(paths); i++) {
        const char *other = json_string_value(json_array_get(paths, i));
        bool is_its_zip = strcasecmp(other + strlen(other) - strlen(".zip"), ".zip") == 0;
        if (!is_its_zip && !stream_same_content(chosen, other) &&
            (source->form == SOURCE_CSV || !array_same(source->form, role, chosen, other)))
            return error_set(error,
                             "%s and %s should be copies but differ, so one may be truncated; "
                             "remove the wrong one, or name the right one",
                             chosen, other);
    }
    return true;
}

/* For the roles that have no path yet. */
static bool choose_set(struct source *source, json_t *sets, const char *location,
                       struct error *error) {
    const char *key;
    json_t *roles;
    if (json_object_size(sets) > 1) {
        g_autofree char *choices = NULL;
        json_object_foreach (sets, key, roles)
            text_join(&choices, ", ", "%s", key);
        return error_set(error, "%s holds several datasets; name one of: %s", location, choices);
    }
    roles = json_object_iter_value(json_object_iter(sets));
    for (enum source_role role = 0; role < SOURCE_ROLES; role++) {
        const char *usual_name = forms[source->form].usual_names[role];
        if (!usual_name || source->paths[role])
            continue;
        if (json_array_size(json_array_get(roles, role)) == 0)
            return error_set(error, "%s: the file %s is missing", location, usual_name);
        if (!choose_copy(source, role, json_array_get(roles, role), error))
            return false;
    }
    return true;
}

/* A file stands for its set. */
static bool find_from_file(struct source *source, struct search *search, const char *root,
                           const char *path, struct error *error) {
    struct naming naming = naming_of(search, path);
    if (naming.form == SOURCE_FORMS)
        return error_set(
            error, "%s: a dataset's file is named like %s, mnist.npz, x_train.npy or train.csv",
            path, forms[SOURCE_IDX].usual_names[0]);
    source->form = naming.form;
    source->paths[naming.role] = text_copy(path);
    search->prefix = text_format("%.*s", naming.prefix_length, file_name_of(path));
    if (naming.form != SOURCE_NPZ)
        scan(search, root, root);
    return choose_set(source, search->sets[source->form], path, error);
}

static bool find_in_folder(struct source *source, struct search *search, const char *root,
                           const char *location, struct error *error) {
    search_levels(search, root);
    source->form = form_found(search);
    if (source->form < SOURCE_FORMS)
        return choose_set(source, search->sets[source->form], location, error);
    if (search->prefix)
        return error_set(error, "%s: no such folder or file, and no dataset with that prefix",
                         location);
    if (access(root, R_OK | X_OK) != 0)
        return error_set(error, "%s: %s", root, strerror(errno));
    return error_set(
        error, "%s: no IDX files there, such as %s, and no mnist.npz, x_train.npy or train.csv",
        location, forms[SOURCE_IDX].usual_names[0]);
}

bool source_find(struct source *source, const char *location, struct error *error) {
    *source = (struct source){0};
    bool whole = g_file_test(location, G_FILE_TEST_IS_DIR),
         is_file = !whole && g_file_test(location, G_FILE_TEST_EXISTS);
    g_autofree char *root = whole ? text_copy(location) : g_path_get_dirname(location);
    for (size_t end = strlen(root); end > 1 && root[end - 1] == '/';)
        root[--end] = '\0';
    struct search search = {.prefix = whole || is_file ? NULL : text_copy(file_name_of(location)),
                            .queue = json_array()};
    for (size_t form = 0; form < SOURCE_FORMS; form++) {
        search.patterns[form] = g_regex_new(
            forms[form].pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
        search.sets[form] = json_object();
    }
    bool ok = (is_file ? find_from_file : find_in_folder)(source, &search, root, location, error);
    for (size_t form = 0; form < SOURCE_FORMS; form++) {
        g_regex_unref(search.patterns[form]);
        json_decref(search.sets[form]);
    }
    json_decref(search.queue);
    free(search.prefix);
    return ok;
}

void source_free(struct source *source) {
    for (size_t role = 0; role < SOURCE_ROLES; role++)
        free(source->paths[role]);
    *source = (struct source){0};
}
