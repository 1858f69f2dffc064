#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "workload/idx_set.h"

#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <zlib.h>

/* Deep enough for torchvision's data/MNIST/raw/. */
enum { MOST_DEPTH = 2, MOST_FOLDERS = 1000 };

static const char *const usual_names[IDX_ROLES] = {
    "train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte"};

struct search {
    regex_t pattern;
    const char *prefix; /* the one asked for, or NULL */
    json_t *sets;       /* folder and prefix -> an array of paths for each role */
    json_t *queue;      /* folders still to look in */
};

/* Prefixes match whatever their case, and with or without their last separator. */
static bool same_prefix(const char *name, size_t length, const char *wanted) {
    size_t wanted_length = strlen(wanted);
    while (length > 0 && strchr("-_.", name[length - 1]))
        length--;
    while (wanted_length > 0 && strchr("-_.", wanted[wanted_length - 1]))
        wanted_length--;
    return length == wanted_length && strncasecmp(name, wanted, length) == 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.'; /* which also leaves out macOS's ._ companions */
}

/* Paths need not be UTF-8. */
static void append_path(json_t *array, const char *path) {
    json_array_append_new(array, json_string_nocheck(path));
}

static void note_file(struct search *search, const char *folder, const char *name,
                      const regmatch_t *parts, const char *path) {
    int length = parts[1].rm_eo;
    if (search->prefix && !same_prefix(name, (size_t)length, search->prefix))
        return;
    bool test = strncasecmp(name + parts[2].rm_so, "train", 5) != 0;
    bool labels = strncasecmp(name + parts[3].rm_so, "labels", 6) == 0;
    char *key = text_format("%s/%.*s", folder, length, name);
    if (!json_object_get(search->sets, key))
        json_object_set_new_nocheck(search->sets, key, json_pack("[[][][][]]"));
    append_path(json_array_get(json_object_get(search->sets, key), 2U * test + labels), path);
    free(key);
}

/* Notes the IDX files in `folder` as belonging to `home`. They differ inside a folder that is named
 * like the file that it holds, as some unpackers leave it. */
static void scan(struct search *search, const char *folder, const char *home) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, compare_names);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = text_format("%s/%s", folder, name);
        regmatch_t parts[4];
        bool named = regexec(&search->pattern, name, COUNT_OF(parts), parts, 0) == 0;
        if (!file_is_folder(path)) {
            if (named)
                note_file(search, home, name, parts, path);
        } else if (folder == home && named) {
            scan(search, path, home);
        } else if (folder == home && json_array_size(search->queue) < MOST_FOLDERS) {
            append_path(search->queue, path);
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
}

/* Level by level, stopping at the first level that has any IDX file. */
static void search_levels(struct search *search, const char *root) {
    append_path(search->queue, root);
    for (int depth = 0; depth <= MOST_DEPTH && json_object_size(search->sets) == 0; depth++) {
        json_t *level = search->queue, *folder;
        search->queue = json_array();
        size_t i;
        json_array_foreach (level, i, folder)
            scan(search, json_string_value(folder), json_string_value(folder));
        json_decref(level);
    }
}

/* Whether two files decode to the same bytes. */
static bool same_content(const char *first, const char *second) {
    gzFile streams[2] = {gzopen(first, "rbe"), gzopen(second, "rbe")};
    char blocks[2][1 << 15];
    bool same = streams[0] && streams[1];
    for (int size = 1; same && size > 0;) {
        size = gzread(streams[0], blocks[0], sizeof blocks[0]);
        same = size >= 0 && gzread(streams[1], blocks[1], sizeof blocks[1]) == size &&
               memcmp(blocks[0], blocks[1], (size_t)size) == 0;
    }
    gzclose(streams[0]);
    gzclose(streams[1]);
    return same;
}

/* Of several copies, reads the first in order of name, which puts plain before gzipped. */
static bool choose_copy(char **chosen, const json_t *paths, struct error *error) {
    *chosen = text_copy(json_string_value(json_array_get(paths, 0)));
    for (size_t i = 1; i < json_array_size(paths); i++) {
        const char *other = json_string_value(json_array_get(paths, i));
        if (!same_content(*chosen, other))
            return error_set(error,
                             "%s and %s should be copies but differ, so one may be truncated; "
                             "remove the wrong one",
                             *chosen, other);
    }
    return true;
}

static bool choose_set(struct idx_set *set, json_t *sets, const char *location,
                       struct error *error) {
    if (json_object_size(sets) == 0)
        return error_set(error, "%s: no IDX files there, such as %s or %s.gz", location,
                         usual_names[0], usual_names[0]);
    const char *key;
    json_t *roles;
    if (json_object_size(sets) > 1) {
        char *choices = NULL;
        json_object_foreach (sets, key, roles)
            text_join(&choices, ", ", "%s", key);
        error_format(error, "%s holds several datasets; name one of: %s", location, choices);
        free(choices);
        return false;
    }
    roles = json_object_iter_value(json_object_iter(sets));
    for (size_t role = 0; role < IDX_ROLES; role++) {
        if (json_array_size(json_array_get(roles, role)) == 0)
            return error_set(error, "%s: the file %s is missing", location, usual_names[role]);
        if (!choose_copy(&set->paths[role], json_array_get(roles, role), error))
            return false;
    }
    return true;
}

bool idx_set_find(struct idx_set *set, const char *location, struct error *error) {
    *set = (struct idx_set){0};
    bool whole = file_is_folder(location);
    if (!whole && file_exists(location))
        return error_set(error, "%s is a file; name the folder that holds the four IDX files",
                         location);
    char *root = whole ? text_copy(location) : file_folder_of(location);
    for (size_t end = strlen(root); end > 1 && root[end - 1] == '/';)
        root[--end] = '\0';
    struct search search = {.prefix = whole ? NULL : file_name_of(location),
                            .sets = json_object(),
                            .queue = json_array()};
    regcomp(&search.pattern,
            "^(.*)(train|t10k|test)[-_.](images|labels)([-_.]idx[1-4][-_.](ubyte|short|int))?"
            "(\\.gz)?$",
            REG_EXTENDED | REG_ICASE);
    search_levels(&search, root);
    bool ok;
    if (!whole && json_object_size(search.sets) == 0)
        ok = error_set(error, "%s: no such folder, and no IDX files with that prefix", location);
    else if (access(root, R_OK | X_OK) != 0)
        ok = error_set(error, "%s: %s", root, strerror(errno));
    else
        ok = choose_set(set, search.sets, location, error);
    regfree(&search.pattern);
    json_decref(search.sets);
    json_decref(search.queue);
    free(root);
    return ok;
}

void idx_set_free(struct idx_set *set) {
    for (size_t role = 0; role < IDX_ROLES; role++)
        free(set->paths[role]);
    *set = (struct idx_set){0};
}
