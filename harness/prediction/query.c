#include "prediction/query.h"

#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/published.h"
#include "results/result.h"
#include "sweep/axes.h"
#include "sweep/plan.h"
#include "sweep/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* They make no difference to the time, and are only passed on. */
static const char *const passed_keys[] = {"learning_rate", "seed"};

static bool places_a_cell(const char *name) {
    bool found = false;
    for (size_t i = 0; i < COST_AXES; i++)
        found |= strcmp(name, cost_axis_names[i]) == 0;
    for (size_t i = 0; i < COUNT_OF(passed_keys); i++)
        found |= strcmp(name, passed_keys[i]) == 0;
    return found;
}

/* For people to compare with what they typed. NULL if it has no such key. Release with free(). */
static char *value_in(const struct family *family, const char *name) {
    const json_t *value = json_object_get(cell_params(family->cell), name);
    const struct key *key = keys_find(name);
    value = value ? value : json_object_get(json_object_get(family->cell, "options"), name);
    if (value && strcmp(name, "dataset") == 0) {
        const json_t *dataset = json_object_get(result_datasets(family->result),
                                                json_get_text(cell_params(family->cell), name, ""));
        value = json_object_get(dataset, "name") ? json_object_get(dataset, "name") : value;
    }
    return value                      ? json_to_text(value)
           : key && key->default_text ? text_copy(key->default_text)
                                      : NULL;
}

static bool is_listed(const struct family *family, const char *name, const json_t *values) {
    char *own = value_in(family, name);
    bool found = !own; /* an option applies only to the variants that have it */
    for (size_t i = 0; !found && i < json_array_size(values); i++) {
        char *text = json_to_text(json_array_get(values, i));
        const struct published_version *version =
            strcmp(name, "variant") == 0 ? published_for_version(text) : NULL;
        found = strcasecmp(own, version ? version->variant : text) == 0 ||
                strcmp(json_get_text(cell_params(family->cell), name, ""), text) == 0 ||
                (strcmp(name, "precision") == 0 && strcmp(text, "all") == 0);
        free(text);
    }
    free(own);
    return found;
}

/* Each value must have been measured, so that a slip of the hand is not an answer left out. */
static bool check_values(const char *name, const json_t *values, const struct families *families,
                         struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(values); i++) {
        json_t *one = json_pack("[O]", json_array_get(values, i)), *seen = json_object();
        char *known = NULL, *text = json_to_text(json_array_get(values, i));
        ok = false;
        for (size_t j = 0; j < families->count; j++) {
            char *own = value_in(&families->items[j], name);
            ok |= own && is_listed(&families->items[j], name, one);
            if (own && !json_object_get(seen, own) && json_object_set(seen, own, json_true()) == 0)
                text_join(&known, ", ", "%s", own);
            free(own);
        }
        if (!ok && known)
            error_format(error, "no timed cell has %s=%s; they have %s", name, text, known);
        else if (!ok)
            error_format(error, "no timed cell has a key or option called '%s'", name);
        free(known);
        free(text);
        json_decref(seen);
        json_decref(one);
    }
    return ok;
}

static bool add_list(struct query *query, const struct spec_entry *entry,
                     const struct families *families, struct error *error) {
    const char *dot = strrchr(entry->key, '.');
    const char *name = dot && !keys_find(dot + 1) ? dot + 1 : entry->key;
    const struct key *key = keys_find(name), option = {name, KEY_METHOD, KEY_TEXT, .help = ""};
    if (key && !places_a_cell(name) && key->role != KEY_SUBJECT && key->role != KEY_METHOD &&
        strcmp(name, "dataset") != 0)
        return error_set(error, "%s: predict does not take %s", entry->where, name);
    json_t *values = values_parse(key && (key->reserved || places_a_cell(name)) ? key : &option,
                                  entry->value, error);
    if (values)
        json_object_set_new(query->lists, name, values);
    return (values && (places_a_cell(name) || check_values(name, values, families, error))) ||
           error_locate(error, entry->where);
}

/* The same for families that the keys do not tell apart, or NULL if they rule this one out. */
static char *answer_of(const struct query *query, const struct family *family) {
    char *answer = text_copy("");
    const char *name;
    json_t *values;
    json_object_foreach (query->lists, name, values) {
        if (places_a_cell(name))
            continue;
        if (!is_listed(family, name, values)) {
            free(answer);
            return NULL;
        }
        char *own = value_in(family, name);
        text_join(&answer, "\n", "%s", own ? own : "");
        free(own);
    }
    return answer;
}

static void pick_families(struct query *query, const struct families *families) {
    json_t *largest = json_object();
    char **answers = memory_zeroed(families->count, sizeof *answers);
    for (size_t i = 0; i < families->count; i++) {
        answers[i] = answer_of(query, &families->items[i]);
        const json_t *known = answers[i] ? json_object_get(largest, answers[i]) : NULL;
        if (answers[i] &&
            (!known || families->items[json_integer_value(known)].count < families->items[i].count))
            json_object_set_new(largest, answers[i], json_integer((json_int_t)i));
    }
    query->families = memory_zeroed(families->count, sizeof(struct family *));
    for (size_t i = 0; i < families->count; i++) {
        if (answers[i] && (families->items[i].count >= MODEL_LEAST_POINTS ||
                           (size_t)json_integer_value(json_object_get(largest, answers[i])) == i))
            query->families[query->count++] = &families->items[i];
        free(answers[i]);
    }
    free(answers);
    json_decref(largest);
}

bool query_build(struct query *query, const struct spec_section *keys_given,
                 const struct families *families, struct error *error) {
    query->lists = json_object();
    if (families->count == 0)
        return error_set(error, "the results have no timed cell to learn from");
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
    *query = (struct query){0};
}

json_t *query_cells(const struct query *query, const struct family *family) {
    json_t *axes = json_object(), *cells = json_array();
    for (enum cost_axis axis = 0; axis < COST_AXES; axis++) {
        const char *name = cost_axis_names[axis];
        struct cost_range range = cost_range(family->points, family->count, axis);
        json_object_set_new(axes, name,
                            range.distinct == 1 && !json_object_get(query->lists, name)
                                ? json_pack("[I]", (json_int_t)range.most)
                                : values_or_default(query->lists, keys_find(name)));
    }
    for (size_t i = 0; i < COUNT_OF(passed_keys); i++)
        json_object_set_new(axes, passed_keys[i],
                            values_or_default(query->lists, keys_find(passed_keys[i])));
    for (size_t i = 0, count = (size_t)axes_count_cells(axes); i < count; i++) {
        json_t *params = family_params(family->cell);
        json_object_update_new(params, axes_pick(axes, count, i));
        if (!json_is_integer(json_object_get(params, cost_axis_names[COST_ROWS])))
            json_object_set_new(params, cost_axis_names[COST_ROWS],
                                json_integer((json_int_t)family->all_rows));
        if (json_get_number(params, cost_axis_names[COST_RANKS]) == 1)
            json_object_del(params, cost_axis_names[COST_RANKS]);
        json_array_append_new(cells, params);
    }
    json_decref(axes);
    return cells;
}
