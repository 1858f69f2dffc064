#include "report/inputs.h"

#include "base/checksum.h"
#include "base/text.h"
#include "cell/names.h"

/* The builds that ran under one name. */
struct namesakes {
    const char **checksums, **paths, **parts;
    size_t count, path_count;
    bool share_a_machine;
};

static void free_namesakes(void *data) {
    struct namesakes *namesakes = data;
    free(namesakes->checksums);
    free(namesakes->paths);
    free(namesakes->parts);
    free(namesakes);
}

static size_t place_of(const struct namesakes *namesakes, const char *checksum) {
    size_t place = 0;
    while (place < namesakes->count && namesakes->checksums[place] != checksum)
        place++;
    return place;
}

/* A skipped cell may have only a stand-in for its build. */
static void note_build(GHashTable *by_name, GHashTable *by_machine, const struct cell *cell,
                       const char *path) {
    const char *name = cell->params.variant, *checksum = cell->build.checksum;
    if (!checksum || cell->status == CELL_SKIPPED)
        return;
    if (!g_hash_table_contains(by_name, name))
        g_hash_table_insert(by_name, (void *)name, memory_zeroed(1, sizeof(struct namesakes)));
    struct namesakes *namesakes = g_hash_table_lookup(by_name, name);
    if (place_of(namesakes, checksum) == namesakes->count) {
        APPEND(namesakes->checksums, namesakes->count) = checksum;
        APPEND(namesakes->paths, namesakes->path_count) = path;
    }
    void *place = (void *)intern_join(cell->machine_name, " ", name);
    const char *other = g_hash_table_lookup(by_machine, place);
    namesakes->share_a_machine |= other && other != checksum;
    g_hash_table_insert(by_machine, place, (void *)checksum);
}

/* NULL if it keeps its name. */
static const char *name_apart(GHashTable *by_name, const struct cell *cell) {
    struct namesakes *namesakes = g_hash_table_lookup(by_name, cell->params.variant);
    size_t place = namesakes ? place_of(namesakes, cell->build.checksum) : 0;
    if (!namesakes || !namesakes->share_a_machine || place == namesakes->count)
        return NULL;
    if (!namesakes->parts)
        namesakes->parts = names_parts_of(namesakes->paths, namesakes->count);
    return intern_join(cell->params.variant, "@",
                       namesakes->parts ? namesakes->parts[place]
                                        : intern_format("%.8s", cell->build.checksum));
}

static void rename_builds(struct result **link, GHashTable *by_name) {
    struct result *old = *link;
    bool is_renamed = false;
    FOR_EACH (cell, old->cells, old->count) {
        const char *name = name_apart(by_name, cell);
        if (!name)
            continue;
        json_object_set(json_ensure_object(old->document, "plugins"), name,
                        result_plugin_entry(old->document, cell->record));
        json_object_set_new(json_object_get(cell->record, "params"), "variant", json_string(name));
        is_renamed = true;
    }
    if (!is_renamed)
        return;
    *link = result_parse(json_incref(old->document));
    (*link)->next = g_steal_pointer(&old->next);
    result_free(&old);
}

bool inputs_read(struct result **list, const char *const *paths, size_t count,
                 struct error *error) {
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, free_namesakes);
    g_autoptr(GHashTable) by_machine = intern_table();
    struct result **link = list;
    FOR_EACH (path, paths, count) {
        if (!(*link = result_read(*path, error)))
            return false;
        FOR_EACH (cell, (*link)->cells, (*link)->count)
            note_build(by_name, by_machine, cell, *path);
        link = &(*link)->next;
    }
    for (link = list; *link; link = &(*link)->next)
        rename_builds(link, by_name);
    return true;
}

GPtrArray *inputs_find_variants(const struct result *list, const char *typed, struct error *error) {
    struct checksum file = {""};
    struct text_nearest nearest = {.word = typed};
    g_autoptr(GHashTable) seen = intern_table();
    g_autoptr(GPtrArray) exact = g_ptr_array_new();
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    if (g_file_test(typed, G_FILE_TEST_IS_REGULAR) && !checksum_of_file(&file, typed, error))
        return NULL;
    for (; list; list = list->next) {
        FOR_EACH (cell, list->cells, list->count) {
            const char *name = cell->params.variant;
            if (!g_hash_table_add(seen, (void *)name))
                continue;
            text_nearest_offer(&nearest, name);
            if (strcmp(typed, name) == 0)
                g_ptr_array_add(exact, (void *)name);
            else if (names_match(typed, name) ||
                     (*file.hex && g_strcmp0(file.hex, cell->build.checksum) == 0))
                g_ptr_array_add(alike, (void *)name);
        }
    }
    if (exact->len + alike->len > 0)
        return g_ptr_array_ref(exact->len ? exact : alike);
    error_format(error, "no cell has the variant '%.200s'%s", typed, nearest.hint);
    return NULL;
}

const char *inputs_find_variant(const struct result *list, const char *typed, struct error *error) {
    g_autoptr(GPtrArray) names = inputs_find_variants(list, typed, error);
    if (names && names->len > 1)
        error_format(error, "'%.200s' could be %s or %s; name one", typed, (char *)names->pdata[0],
                     (char *)names->pdata[1]);
    return names && names->len == 1 ? names->pdata[0] : NULL;
}

bool inputs_add_peers(struct result *list, const char *typed, struct error *error) {
    g_autoptr(GPtrArray) names = inputs_find_variants(list, typed, error);
    for (; names && list; list = list->next)
        FOR_EACH (cell, list->cells, list->count)
            cell->is_peer |= g_ptr_array_find(names, cell->params.variant, NULL);
    return names != NULL;
}
