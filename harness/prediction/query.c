#include "prediction/query.h"

#include "cell/paper.h"
#include "plan/axes.h"
#include "plan/plan.h"
#include "plan/values.h"

/* The model's axes, and two keys that make no difference to the time and are only passed on. */
static bool places_a_cell(const char *name) {
    bool found = strcmp(name, "learning_rate") == 0 || strcmp(name, "seed") == 0;
    FOR_EACH (axis, cost_axis_names, COST_AXES)
        found |= strcmp(name, *axis) == 0;
    return found;
}

/* For people to compare with what they typed. NULL if it has no such key. Interned. */
static const char *value_in(const struct family *family, const char *name) {
    const struct cell *cell = family->cell;
    const struct key *key = keys_find(name);
    const char *value = settings_get(cell->params.options, name);
    if (key && key->affects == AFFECTS_DATA)
        return cell->dataset.name;
    value = value ? value : cell_value_of(cell, name);
    return value || !key ? value : params_text(&cell->params, key);
}

static bool is_meant(const struct family *family, const char *name, const json_t *value) {
    const char *own = value_in(family, name), *text = intern_take(json_to_text(value));
    return own &&
           (strcasecmp(own, strcmp(name, "variant") ? text : paper_variant_meant(text)) == 0 ||
            (strcmp(name, "dataset") == 0 && text == family->cell->params.dataset) ||
            (strcmp(name, "precision") == 0 && strcmp(text, "all") == 0));
}

/* Each value must have been measured, so that a slip of the hand is not an answer left out. */
static bool check_value(const char *name, const json_t *value, const struct families *families,
                        struct error *error) {
    g_autoptr(GHashTable) seen = intern_table();
    const char *known = "";
    FOR_EACH (family, families->items, families->count) {
        const char *own = value_in(family, name);
        if (is_meant(family, name, value))
            return true;
        if (own && g_hash_table_add(seen, (void *)own))
            known = intern_join(known, ", ", own);
    }
    return *known ? error_set(error, "no timed cell has %s=%s; they have %s", name,
                              intern_take(json_to_text(value)), known)
                  : error_set(error, "no timed cell has a key or option called '%s'", name);
}

static bool add_list(struct query *query, const struct spec_entry *entry,
                     const struct families *families, struct error *error) {
    const char *dot = strrchr(entry->key, '.');
    const char *name = dot && !keys_find(dot + 1) ? dot + 1 : entry->key;
    const struct key *key = keys_find(name), option = {.name = name, .type = KEY_TEXT};
    if (key && !places_a_cell(name) && !(key->affects & (FAMILY_SHARES | AFFECTS_METHOD)))
        return error_set(error, "%s: predict does not take %s", entry->where, name);
    json_t *values = values_parse(key && (key->reserved || places_a_cell(name)) ? key : &option,
                                  entry->value, error);
    bool ok = json_object_set_new(query->lists, name, values) == 0;
    for (size_t i = 0; ok && !places_a_cell(name) && i < json_array_size(values); i++)
        ok = check_value(name, json_array_get(values, i), families, error);
    return ok || error_locate(error, entry->where);
}

/* The same for families that the keys do not tell apart, or NULL if they rule this one out. An
 * option applies only to the variants that have it. */
static const char *answer_of(const struct query *query, const struct family *family) {
    const char *answer = "", *name;
    json_t *values;
    json_object_foreach (query->lists, name, values) {
        const char *own = places_a_cell(name) ? NULL : value_in(family, name);
        bool is_listed = !own;
        for (size_t i = 0; !is_listed && i < json_array_size(values); i++)
            is_listed = is_meant(family, name, json_array_get(values, i));
        if (!is_listed)
            return NULL;
        answer = intern_format("%s,%s", answer, own ? own : "");
    }
    return answer;
}

static void pick_families(struct query *query, const struct families *families) {
    g_autoptr(GHashTable) largest = intern_table();
    FOR_EACH (family, families->items, families->count) {
        const struct family *known = g_hash_table_lookup(largest, answer_of(query, family));
        if (!known || known->count < family->count)
            g_hash_table_insert(largest, (void *)answer_of(query, family), family);
    }
    FOR_EACH (family, families->items, families->count) {
        const char *answer = answer_of(query, family);
        if (answer &&
            (family->count >= MODEL_LEAST_POINTS || g_hash_table_lookup(largest, answer) == family))
            APPEND(query->families, query->count) = family;
    }
}

bool query_build(struct query *query, const struct spec_section *keys_given,
                 const struct families *families, struct error *error) {
    query->lists = json_object();
    if (families->count == 0)
        return error_set(error, "the results have no timed training to learn from");
    double cells = 1;
    for (size_t i = 0; i < keys_given->count; i++) {
        const struct spec_entry *entry = &keys_given->entries[i];
        if (!add_list(query, entry, families, error))
            return false;
        if (places_a_cell(entry->key))
            cells *= (double)json_array_size(json_object_get(query->lists, entry->key));
    }
    pick_families(query, families);
    if (query->count == 0)
        return error_set(error, "no timed cell has all those keys together");
    return cells * (double)query->count <= PLAN_MOST_CELLS ||
           error_set(error, "that comes to %.0f cells, and the limit is %d",
                     cells * (double)query->count, PLAN_MOST_CELLS);
}

void query_free(struct query *query) {
    json_decref(query->lists);
    free(query->families);
}

struct cell_params *query_cells(const struct query *query, const struct family *family,
                                size_t *count) {
    json_auto_t *axes = json_object();
    for (enum cost_axis axis = 0; axis < COST_AXES; axis++) {
        const char *name = cost_axis_names[axis];
        struct cost_range range = cost_range(family->points, family->count, axis);
        json_object_set_new(axes, name,
                            range.distinct == 1 && !json_object_get(query->lists, name)
                                ? json_pack("[I]", (json_int_t)range.most)
                                : values_or_default(query->lists, keys_find(name)));
    }
    FOR_EACH (key, keys, key_count)
        if (places_a_cell(key->name) && !json_object_get(axes, key->name))
            json_object_set_new(axes, key->name, values_or_default(query->lists, key));
    *count = (size_t)axes_count_cells(axes);
    struct cell_params *cells = memory_zeroed(*count, sizeof *cells);
    for (size_t i = 0; i < *count; i++) {
        json_auto_t *values = axes_pick(axes, *count, i);
        cells[i] = family->cell->params;
        FOR_EACH (key, keys, key_count)
            if (!(key->affects & FAMILY_SHARES) &&
                !params_set(&cells[i], key, json_object_get(values, key->name)))
                cells[i] = params_without(cells[i], key);
        if (cells[i].train_samples == 0)
            cells[i].train_samples = (uint32_t)family->cell->dataset.train_count;
    }
    return cells;
}
