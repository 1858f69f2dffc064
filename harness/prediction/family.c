#include "prediction/family.h"

#include <math.h>

#define LEAST_SECONDS 1e-9
#define LARGEST 1e9

struct cost_point family_place_of(const struct cell_params *params) {
    return (struct cost_point){.at = {[COST_BATCH] = MIN(params->batch, params->train_samples),
                                      [COST_HIDDEN] = params->hidden,
                                      [COST_ROWS] = params->train_samples,
                                      [COST_EPOCHS] = params->epochs,
                                      [COST_THREADS] = params->threads,
                                      [COST_RANKS] = params->ranks}};
}

/* A target makes the number of epochs a sample's own. */
static bool has_a_point(const struct cell *cell) {
    double train_s = cell_median(cell, MEASURE_TRAIN_S);
    return (cell_is_timed(cell) || cell->status == CELL_PENDING) && !cell->params.unknown &&
           !params_are_together(&cell->params) && cell->params.target_accuracy == 0 &&
           cell->params.train_samples > 0 && train_s >= LEAST_SECONDS && train_s <= LARGEST;
}

static bool has_a_checked_point(const struct cell *cell) {
    return cell_is_timed(cell) && has_a_point(cell);
}

static int compare_places(const void *left, const void *right) {
    const struct cost_point *a = left, *b = right;
    for (size_t axis = 0; axis < COST_AXES; axis++)
        ORDER_BY(a->at[axis], b->at[axis]);
    return 0;
}

static void join_repeats(struct family *family) {
    g_autofree double *scratch = memory_zeroed(family->count, sizeof *scratch);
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

static void add_cell(struct families *families, const struct cell *cell) {
    struct family *family =
        &families->items[intern_number(families->places, cell_group(cell, FAMILY_SHARES))];
    double cores = json_get_number(cell->machine, "cores");
    families->count = g_hash_table_size(families->places);
    if (!family->cell)
        *family = (struct family){cell, .setting = {cell->dataset.inputs, cell->dataset.classes,
                                                    cores >= 1 ? cores : INFINITY}};
    struct cost_point point = family_place_of(&cell->params);
    point.seconds = cell_median(cell, MEASURE_TRAIN_S);
    APPEND(family->points, family->count) = point;
    double overhead_s = cell_median(cell, MEASURE_WALL_S) - point.seconds;
    if (overhead_s >= 0 && overhead_s <= LARGEST)
        APPEND(family->overheads_s, family->overhead_count) = overhead_s;
}

struct families family_gather(const struct result *results, bool unfinished) {
    bool (*counts)(const struct cell *) = unfinished ? has_a_point : has_a_checked_point;
    size_t count;
    g_autofree const struct cell **cells = result_newest_cells(results, counts, &count);
    struct families families = {memory_zeroed(count, sizeof *families.items), 0, intern_table()};
    FOR_EACH (cell, cells, count)
        if (counts(*cell))
            add_cell(&families, *cell);
    FOR_EACH (family, families.items, families.count) {
        family->overhead_s = statistics_median(family->overheads_s, family->overhead_count);
        join_repeats(family);
    }
    return families;
}

void family_free_all(struct families *families) {
    FOR_EACH (family, families->items, families->count) {
        model_free(family->model);
        free(family->points);
        free(family->overheads_s);
    }
    free(families->items);
    g_hash_table_unref(families->places);
}

struct family *family_find(const struct families *families, const struct cell *cell) {
    const char *key = cell_group(cell, FAMILY_SHARES);
    return g_hash_table_contains(families->places, key)
               ? &families->items[intern_number(families->places, key)]
               : NULL;
}

const struct cost_point *family_point_at(const struct family *family, struct cost_point place) {
    return bsearch(&place, family->points, family->count, sizeof place, compare_places);
}

const struct model *family_model(struct family *family) {
    if (!family->model)
        family->model = model_create(family->setting, family->points, family->count);
    return family->model;
}

const char *family_name(const struct family *family) {
    const struct cell *cell = family->cell;
    const char *name = intern_format("%s %s", cell->params.variant, cell->params.precision);
    name =
        intern_join(name, " ", cell_label_of(cell, &cell->params, FAMILY_SHARES & AFFECTS_METHOD));
    return intern_join(name, " ", cell_label_of(cell, &cell->params, AFFECTS_DATA));
}
