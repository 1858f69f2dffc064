#include "prediction/family.h"

#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_SECONDS 1e-9
#define LARGEST 1e9

json_t *family_params(const json_t *cell) {
    static const char *const idle_keys[] = {
        "seed", "learning_rate", "rate_scaling", "target_accuracy", "load", "load_threads"};
    json_t *params = json_copy(cell_params(cell));
    for (size_t i = 0; i < COUNT_OF(idle_keys); i++)
        json_object_del(params, idle_keys[i]);
    for (size_t axis = 0; axis < COST_AXES; axis++)
        json_object_del(params, cost_axis_names[axis]);
    return params;
}

static char *family_key(const json_t *result, const json_t *cell) {
    json_t *params = family_params(cell);
    char *key = result_machine_name(result, cell), *text = json_to_key(params);
    text_join(&key, " ", "%s", text);
    free(text);
    json_decref(params);
    return key;
}

static bool is_sane(double value, double least) {
    return value >= least && value <= LARGEST;
}

bool family_place_of(const json_t *cell, double at[COST_AXES]) {
    bool ok = true;
    for (size_t axis = 0; axis < COST_AXES; axis++) {
        at[axis] = axis == COST_RANKS ? cell_ranks(cell)
                                      : json_get_number(cell_params(cell), cost_axis_names[axis]);
        ok &= is_sane(at[axis], 1);
    }
    at[COST_BATCH] = fmin(at[COST_BATCH], at[COST_ROWS]);
    return ok;
}

static double sane_or(const json_t *object, const char *key, double fallback) {
    return is_sane(json_get_number(object, key), 1) ? json_get_number(object, key) : fallback;
}

/* A result need not describe its datasets. MNIST's sizes then only set the units of the prices. */
static struct family new_family(const json_t *result, const json_t *cell) {
    const json_t *dataset =
        json_object_get(result_datasets(result), json_get_text(cell_params(cell), "dataset", ""));
    return (struct family){cell,
                           result,
                           {sane_or(dataset, "inputs", 784), sane_or(dataset, "classes", 10),
                            sane_or(result_machine(result, cell), "cores", INFINITY)},
                           .all_rows = sane_or(dataset, "train_count", 60000)};
}

/* A target makes the number of epochs a sample's own. */
static bool is_usable(const json_t *cell) {
    double at[COST_AXES];
    return cell_is_timed(cell) && cell_target(cell) == 0 && family_place_of(cell, at) &&
           is_sane(cell_summary(cell, "train_s").median, LEAST_SECONDS);
}

/* `members` maps a cell's key to [when its result started, the cell]. */
static void add_member(json_t *members, const json_t *result, json_t *cell) {
    const char *started = json_get_text(result, "started", "");
    char *key = cell_key(cell);
    const json_t *known = json_array_get(json_object_get(members, key), 0);
    if (!known || strcmp(started, json_string_value(known)) >= 0)
        json_object_set_new(members, key, json_pack("[sO]", started, cell));
    free(key);
}

static int compare_places(const void *left, const void *right) {
    const struct cost_point *a = left, *b = right;
    for (size_t axis = 0; axis < COST_AXES; axis++)
        if (a->at[axis] != b->at[axis])
            return a->at[axis] < b->at[axis] ? -1 : 1;
    return 0;
}

static void join_repeats(struct family *family, double *scratch) {
    struct cost_point *points = family->points;
    size_t kept = 0;
    qsort(points, family->count, sizeof *points, compare_places);
    for (size_t first = 0, end = 0; first < family->count; first = end) {
        for (; end < family->count && compare_places(&points[first], &points[end]) == 0; end++)
            scratch[end - first] = points[end].seconds;
        points[kept] = points[first];
        points[kept++].seconds = statistics_median(scratch, end - first);
    }
    family->count = kept;
}

static void fill(struct family *family, json_t *members) {
    double *scratch = memory_zeroed(json_object_size(members), sizeof *scratch);
    size_t walls = 0;
    const char *key;
    json_t *member;
    family->points = memory_zeroed(json_object_size(members), sizeof *family->points);
    json_object_foreach (members, key, member) {
        const json_t *cell = json_array_get(member, 1);
        struct cost_point *point = &family->points[family->count++];
        family_place_of(cell, point->at);
        point->seconds = cell_summary(cell, "train_s").median;
        scratch[walls] = cell_summary(cell, "wall_s").median - point->seconds;
        walls += is_sane(scratch[walls], 0);
    }
    family->overhead_s = statistics_median(scratch, walls);
    join_repeats(family, scratch);
    free(scratch);
}

struct families family_gather(const json_t *results) {
    struct families families = {.places = json_object()};
    json_t *members = json_array(), *result, *cell;
    size_t i, j, room = 0;
    json_array_foreach (results, i, result)
        room += json_array_size(result_cells(result));
    families.items = memory_zeroed(room, sizeof *families.items);
    json_array_foreach (results, i, result) {
        json_array_foreach (result_cells(result), j, cell) {
            if (!is_usable(cell))
                continue;
            char *key = family_key(result, cell);
            size_t place = json_number_key(families.places, key);
            if (place == families.count) {
                families.items[families.count++] = new_family(result, cell);
                json_array_append_new(members, json_object());
            }
            add_member(json_array_get(members, place), result, cell);
            free(key);
        }
    }
    for (i = 0; i < families.count; i++)
        fill(&families.items[i], json_array_get(members, i));
    json_decref(members);
    return families;
}

void family_free_all(struct families *families) {
    for (size_t i = 0; i < families->count; i++) {
        model_free(families->items[i].model);
        free(families->items[i].points);
    }
    free(families->items);
    json_decref(families->places);
    *families = (struct families){0};
}

struct family *family_find(const struct families *families, const json_t *result,
                           const json_t *cell) {
    char *key = family_key(result, cell);
    const json_t *place = json_object_get(families->places, key);
    free(key);
    return place ? &families->items[json_integer_value(place)] : NULL;
}

const struct cost_point *family_point_at(const struct family *family, const double at[COST_AXES]) {
    struct cost_point wanted = {0};
    memcpy(wanted.at, at, sizeof wanted.at);
    return bsearch(&wanted, family->points, family->count, sizeof wanted, compare_places);
}

const struct model *family_model(struct family *family) {
    if (!family->model)
        family->model = model_create(family->setting, family->points, family->count);
    return family->model;
}

char *family_name(const struct family *family) {
    json_t *cell = json_pack("{so}", "params", family_params(family->cell));
    char *name = text_format("%s %s", cell_variant(cell), cell_precision(cell));
    char *parts[] = {cell_label_method(cell),
                     cell_label_workload(cell, result_datasets(family->result))};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (*parts[i])
            text_join(&name, " ", "%s", parts[i]);
        free(parts[i]);
    }
    json_decref(cell);
    return text_make_printable(name);
}
