#include "results/migration.h"

#include "cell/paper.h"
#include "results/result.h"

/* The first release wrote a plugin's options among the harness's keys. It knew no other names, so
 * a name is an option unless the key of that name would have been written in just this way. */
static bool was_option(const char *name, const json_t *value, bool is_in_params) {
    const struct key *key = keys_find(name);
    struct cell_params params = params_default();
    if (!key || key->reserved || !json_is_string(value))
        return !key;
    return !(key->affects & AFFECTS_IDENTITY) || !params_set(&params, key, value) ||
           params_is_default(&params, key) == is_in_params;
}

static void add_options(json_t *names, const json_t *record, const char *holder) {
    const json_t *params = json_object_get(record, "params");
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(record, holder), name, value) {
        json_auto_t *text = json_string(name);
        if (was_option(name, value, json_object_get(params, name)) && !json_contains(names, text))
            json_array_append(names, text);
    }
}

/* It also knew the peers and the paper's versions by their names. */
static void describe_plugin(json_t *entry, const char *variant, json_t *names) {
    static const char *const peers[] = {"jax", "openblas", "pytorch", NULL};
    json_object_set(entry, "options", names);
    json_object_set_new(entry, "peer", json_boolean(g_strv_contains(peers, variant)));
    for (int rung = 1; rung <= PAPER_RUNGS; rung++)
        if (strcmp(paper_versions[rung].variant, variant) == 0)
            json_object_set_new(entry, "rung", json_integer(rung));
}

json_t *migration_apply(json_t *document) {
    json_auto_t *names_by_variant = json_object();
    size_t i;
    json_t *record;
    json_array_foreach (json_object_get(document, "cells"), i, record) {
        const char *variant = json_get_text(json_object_get(record, "params"), "variant", "");
        json_t *names = json_ensure_array(names_by_variant, variant);
        json_t *entry = result_plugin_entry(document, record);
        if (!json_is_object(entry))
            entry = json_ensure_object(json_ensure_object(document, "plugins"), variant);
        if (!json_object_get(entry, "options"))
            describe_plugin(entry, variant, names);
        if (json_object_get(entry, "options") == names) {
            add_options(names, record, "options");
            add_options(names, record, "params");
        }
    }
    return document;
}
