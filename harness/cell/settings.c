#include "cell/settings.h"

#include "base/intern.h"

static guint hash(const void *key) {
    const struct setting *list = key;
    return g_direct_hash(list->name) + 31 * g_direct_hash(list->value) + g_direct_hash(list->next);
}

static gboolean equal(const void *left, const void *right) {
    return memcmp(left, right, sizeof(struct setting)) == 0;
}

static const struct setting *prepend(const char *name, const char *value,
                                     const struct setting *next) {
    static GMutex lock; /* a history's nights are read on several threads */
    static GHashTable *all;
    struct setting wanted = {intern(name), intern(value), next};
    g_mutex_lock(&lock);
    all = all ? all : g_hash_table_new(hash, equal);
    struct setting *list = g_hash_table_lookup(all, &wanted);
    if (!list)
        g_hash_table_add(all, list = g_memdup2(&wanted, sizeof wanted));
    g_mutex_unlock(&lock);
    return list;
}

const char *settings_get(const struct setting *list, const char *name) {
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list ? list->value : NULL;
}

const struct setting *settings_with(const struct setting *list, const char *name,
                                    const char *value) {
    if (list && strcmp(list->name, name) != 0)
        return prepend(list->name, list->value, settings_with(list->next, name, value));
    const struct setting *rest = list ? list->next : NULL;
    return value ? prepend(name, value, rest) : rest;
}

const struct setting *settings_from_json(const json_t *object) {
    const struct setting *list = NULL;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)object, name, value)
        list = settings_with(list, name, intern_take(json_to_text(value)));
    return list;
}

json_t *settings_to_json(const struct setting *list) {
    json_t *object = json_object();
    for (; list; list = list->next)
        json_object_set_new(object, list->name, json_string(list->value));
    return object;
}

const char *settings_label(const struct setting *list) {
    const char *label = "";
    for (; list; list = list->next)
        label = intern_join(label, " ", intern_format("%s=%s", list->name, list->value));
    return label;
}
