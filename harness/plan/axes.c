#include "plan/axes.h"

#include "plan/together.h"
#include "plan/values.h"

static json_t *precisions_of(const struct plugin *plugin, const json_t *asked) {
    json_auto_t *own = plugin_precisions(plugin);
    json_t *names = json_array(), *name;
    size_t i;
    if (!asked)
        json_array_append(names, json_array_get(own, 0));
    json_array_foreach (asked, i, name) {
        if (strcmp(json_string_value(name), "all") == 0)
            json_array_extend(names, own);
        else
            json_array_append(names, name);
    }
    return names;
}

/* A new list of only the default, or NULL unless `name` is a way of computing. */
static json_t *default_of(const struct plugin *plugin, const char *name) {
    const struct plugin_option *option = plugin_option(plugin, name);
    const struct key *key = keys_find(name);
    if (option)
        return json_pack("[s]", option->default_value);
    return key && (key->affects & AFFECTS_METHOD) ? values_or_default(NULL, key) : NULL;
}

static json_t *crossed_axes(const struct grid *grid, size_t index) {
    const struct plugin *plugin = grid->plugins[index];
    json_t *axes = json_pack("{s[s] so}", "variant", plugin->name, "precision",
                             precisions_of(plugin, json_object_get(grid->lists, "precision")));
    FOR_EACH (key, keys, key_count)
        if (key->affects & (AFFECTS_WORKLOAD | AFFECTS_METHOD))
            json_object_set_new(axes, key->name, values_or_default(grid->lists, key));
    FOR_EACH (option, plugin->options, plugin->option_count)
        json_object_set_new(axes, option->name, default_of(plugin, option->name));
    json_object_update(axes, json_array_get(grid->option_lists, index));
    return axes;
}

/* The values that the section lists for it, or else an option's choices: a new array, or NULL. */
static json_t *values_to_try(const struct grid *grid, size_t index, const char *name) {
    const struct plugin_option *option = plugin_option(grid->plugins[index], name);
    json_t *listed =
        json_object_get(option ? json_array_get(grid->option_lists, index) : grid->lists, name);
    return listed || !option ? json_incref(listed) : plugin_choices(option);
}

static bool vary_names(const struct grid *grid, size_t index, const char *name) {
    bool found = false;
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(grid->lists, "vary"), i, item) {
        const char *key = spec_normal_key(json_string_value(item));
        const struct plugin_option *option = grid_option_meant(grid->plugins[index], key);
        found |= strcmp(option ? option->name : key, name) == 0;
    }
    return found;
}

json_t *axes_of_plugin(const struct grid *grid, size_t plugin, struct error *error) {
    json_t *base = crossed_axes(grid, plugin), *values;
    json_auto_t *varied = json_object();
    json_auto_t *products = json_pack("[o]", base);
    const char *name;
    bool ok = together_fold(base, grid, error), all = vary_names(grid, plugin, "all");
    json_object_foreach (base, name, values) {
        json_auto_t *usual = default_of(grid->plugins[plugin], name);
        json_auto_t *tried = values_to_try(grid, plugin, name);
        bool named = usual && vary_names(grid, plugin, name);
        if (named && !tried)
            ok = error_set(error, "%s: %s has no choices to vary over; give it a list of values",
                           grid->vary->where, name);
        if (usual && tried && (named || all)) {
            json_object_set(varied, name, tried);
            json_object_set(base, name, usual);
        }
    }
    json_object_foreach (varied, name, values) {
        json_t *axes = json_copy(base);
        json_object_set(axes, name, values);
        json_array_append_new(products, axes);
    }
    return ok ? json_incref(products) : NULL;
}

double axes_count_cells(json_t *axes) {
    double count = 1;
    const char *key;
    json_t *values;
    json_object_foreach (axes, key, values)
        count *= (double)json_array_size(values);
    return count;
}

json_t *axes_pick(json_t *axes, size_t count, size_t index) {
    json_t *picked = json_object(), *values;
    const char *key;
    json_object_foreach (axes, key, values) {
        count /= json_array_size(values);
        json_object_set(picked, key,
                        json_array_get(values, index / count % json_array_size(values)));
    }
    return picked;
}
