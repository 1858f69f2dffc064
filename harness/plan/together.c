#include "plan/together.h"

#include "base/text.h"
#include "plan/values.h"

static const char *text_at(const json_t *values, size_t index) {
    return intern_take(json_to_text(json_array_get(values, index)));
}

/* As a range, if they are one. */
static json_t *fold(const struct key *key, const json_t *values) {
    size_t count = json_array_size(values);
    if (count == 1)
        return json_incref(json_array_get(values, 0));
    const char *range = intern_join(text_at(values, 0), "..", text_at(values, count - 1));
    range = key->type == KEY_INTEGER ? range : intern_format("%s/%zu", range, count);
    struct error unused;
    json_auto_t *meant = count > 2 ? values_parse(key, range, &unused) : NULL;
    if (json_equal(meant, values))
        return json_string(range);
    g_autoptr(GString) list = g_string_new(text_at(values, 0));
    for (size_t i = 1; i < count; i++)
        g_string_append_printf(list, ",%s", text_at(values, i));
    return json_string(list->str);
}

bool together_fold(json_t *axes, const struct grid *grid, struct error *error) {
    const char *names = "";
    double models = 1;
    FOR_EACH (key, keys, key_count) {
        json_auto_t *name = json_string(key->name);
        if (!json_contains(json_object_get(grid->lists, "together"), name))
            continue;
        const json_t *values = json_object_get(axes, key->name);
        names = intern_join(key->name, ",", names);
        models *= (double)json_array_size(values);
        json_object_set_new(axes, key->name, json_pack("[o]", fold(key, values)));
    }
    if (!*names)
        return true;
    json_object_set_new(axes, "together", json_pack("[s]", names));
    const json_t *targets = json_object_get(grid->lists, "target_accuracy");
    if (json_array_size(targets) > 1 || json_is_number(json_array_get(targets, 0)))
        return error_set(error,
                         "%s: models that train together cannot each stop at a "
                         "target_accuracy; give `epochs` a list instead",
                         grid->where);
    return models <= TOGETHER_MOST_MODELS ||
           error_set(error, "%s: together comes to %.0f models in a cell, and the limit is %d",
                     grid->where, models, TOGETHER_MOST_MODELS);
}

static json_t *unfold(const struct cell_params *params, const char *name) {
    struct error unused;
    const struct key *key = keys_find(name);
    g_auto(GStrv) items = g_strsplit(params_text(params, key), ",", 0);
    g_autofree char *list = g_strjoinv(";", items); /* which no decimal comma resembles */
    return values_parse(key, list, &unused);
}

void together_find_models(struct workload *workload, const struct cell_params *params,
                          GHashTable *store) {
    json_auto_t *seeds = unfold(params, "seed");
    json_auto_t *rates = unfold(params, "learning_rate");
    size_t seed_count = json_array_size(seeds), count = seed_count * json_array_size(rates);
    const char *key = params_group(params, AFFECTS_WORKLOAD);
    struct workload_model *models = g_hash_table_lookup(store, key);
    if (!models)
        g_hash_table_insert(store, (void *)key, models = memory_zeroed(count, sizeof *models));
    for (size_t i = 0; i < count; i++) {
        struct cell_params own = *params;
        own.learning_rate = json_number_value(json_array_get(rates, i / seed_count));
        models[i] = (struct workload_model){
            (uint64_t)json_integer_value(json_array_get(seeds, i % seed_count)), own.learning_rate,
            params_rate(&own)};
    }
    workload->models = models;
    workload->model_count = count;
    workload->seed = models->seed;
    workload->rate = models->rate;
}
