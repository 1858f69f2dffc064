#include "sweep/plan.h"

#include "base/memory.h"
#include "sweep/grid.h"
#include "sweep/values.h"
#include "workload/precision.h"

#include <stdlib.h>
#include <string.h>

static json_t *precisions_of(const struct plugin *plugin, const json_t *asked) {
    json_t *own = plugin_precisions(plugin), *names = json_array(), *name;
    size_t i;
    if (!asked)
        json_array_append(names, json_array_get(own, 0));
    json_array_foreach (asked, i, name) {
        if (strcmp(json_string_value(name), "all") == 0)
            json_array_extend(names, own);
        else
            json_array_append(names, name);
    }
    json_decref(own);
    return names;
}

/* A new object, key -> values, with every parameter and option of one plugin in a grid. */
static json_t *axes_of(const struct grid *grid, size_t index) {
    const struct plugin *plugin = grid->plugins[index];
    json_t *axes = json_pack("{s[s] so}", "variant", plugin->name, "precision",
                             precisions_of(plugin, json_object_get(grid->lists, "precision")));
    for (size_t i = 0; i < key_count; i++)
        if (keys[i].role == KEY_WORKLOAD || keys[i].role == KEY_METHOD)
            json_object_set_new(axes, keys[i].name, values_or_default(grid->lists, &keys[i]));
    size_t i;
    json_t *option;
    json_array_foreach (plugin->options, i, option)
        json_object_set_new(axes, json_get_text(option, "name", ""),
                            json_pack("[O]", json_object_get(option, "default")));
    json_object_update(axes, json_array_get(grid->option_lists, index));
    return axes;
}

static double count_cells(json_t *axes) {
    double count = 1;
    const char *key;
    json_t *values;
    json_object_foreach (axes, key, values)
        count *= (double)json_array_size(values);
    return count;
}

/* A new object with one value of each axis. The last axis changes fastest. */
static json_t *pick_values(json_t *axes, size_t count, size_t index) {
    json_t *picked = json_object(), *values;
    const char *key;
    json_object_foreach (axes, key, values) {
        count /= json_array_size(values);
        json_object_set(picked, key,
                        json_array_get(values, index / count % json_array_size(values)));
    }
    return picked;
}

static uint32_t integer(const json_t *values, const char *key) {
    return (uint32_t)json_integer_value(json_object_get(values, key));
}

static bool check_size(const struct workload *workload, struct error *error) {
    struct shape shape = workload->shape;
    if (weights_count(shape) > PLAN_MOST_VALUES)
        return error_set(error, "a network of %zu-%zu-%zu has more than the limit of %d weights",
                         shape.inputs, shape.hidden, shape.classes, PLAN_MOST_VALUES);
    return workload->batch * (shape.hidden + shape.classes) <= PLAN_MOST_VALUES ||
           error_set(error, "batch %u with hidden %zu has more than the limit of %d activations",
                     workload->batch, shape.hidden, PLAN_MOST_VALUES);
}

/* Also puts the dataset's identity and the number that "all" stands for into `values`. */
static bool find_workload(struct workload *workload, struct shelf *shelf, const struct grid *grid,
                          json_t *values, struct error *error) {
    const char *name = json_get_text(values, "dataset", "");
    const struct dataset *dataset =
        shelf_find(shelf, name, grid->dataset ? grid->dataset->folder : ".", error);
    if (!dataset)
        return error_locate(error, grid->dataset ? grid->dataset->where : grid->where);
    uint32_t rows = integer(values, "train_samples"), batch = integer(values, "batch");
    if (rows > dataset->train.count)
        return error_set(error, "%s: train_samples is %u, but %s has only %u training images",
                         grid->train_samples->where, rows, name, dataset->train.count);
    rows = rows ? rows : dataset->train.count;
    *workload = (struct workload){
        .dataset = dataset,
        .shape = {dataset->inputs, integer(values, "hidden"), dataset->classes},
        .batch = batch < rows ? batch : rows,
        .epochs = integer(values, "epochs"),
        .train_samples = rows,
        .rate = json_get_number(values, "learning_rate"),
        .seed = (uint64_t)json_integer_value(json_object_get(values, "seed")),
    };
    json_object_set_new(values, "dataset", json_string(dataset_identity(dataset)));
    json_object_set_new(values, "train_samples", json_integer(rows));
    return check_size(workload, error) || error_locate(error, grid->where);
}

/* The reserved parameters, and anything else that differs from its default. */
static json_t *identity_of(json_t *values, const struct plugin *plugin) {
    json_t *params = json_object(), *value;
    const char *name;
    json_object_foreach (values, name, value) {
        const json_t *option = plugin_option(plugin, name);
        const struct key *key = keys_find(name);
        if (option ? !json_equal(value, json_object_get(option, "default"))
                   : key->reserved || !keys_is_default(key, value))
            json_object_set(params, name, value);
    }
    return params;
}

/* Takes over the cell's references. */
static void add_cell(struct plan *plan, const struct plan_cell *cell) {
    char *key = json_to_key(cell->params);
    const json_t *position = json_object_get(plan->positions, key);
    if (position) {
        controls_merge(&plan->cells[json_integer_value(position)].controls, &cell->controls);
        json_decref(cell->params);
        json_decref(cell->options);
    } else {
        json_object_set_new(plan->positions, key, json_integer((json_int_t)plan->count));
        plan->cells[plan->count++] = *cell;
    }
    free(key);
}

static bool expand(struct plan *plan, const struct grid *grid, size_t plugin, struct error *error) {
    json_t *axes = axes_of(grid, plugin);
    size_t count = (size_t)count_cells(axes);
    struct plan_cell cell = {.plugin = grid->plugins[plugin],
                             .controls = controls_from_lists(grid->lists)};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        cell.options = pick_values(axes, count, i);
        ok = find_workload(&cell.workload, &plan->shelf, grid, cell.options, error);
        if (ok) {
            cell.precision = precision_named(json_get_text(cell.options, "precision", ""));
            cell.threads = integer(cell.options, "threads");
            cell.params = identity_of(cell.options, cell.plugin);
            add_cell(plan, &cell);
        } else {
            json_decref(cell.options);
        }
    }
    json_decref(axes);
    return ok;
}

/* By arithmetic, so that an absurd sweep is refused at once. */
static bool make_room(struct plan *plan, const struct grid *grids, size_t count,
                      struct error *error) {
    double cells = 0;
    for (const struct grid *grid = grids; grid < grids + count; grid++) {
        for (size_t plugin = 0; plugin < grid->plugin_count; plugin++) {
            json_t *axes = axes_of(grid, plugin);
            cells += count_cells(axes);
            json_decref(axes);
        }
        if (cells > PLAN_MOST_CELLS)
            return error_set(error, "%s: the sweep comes to %.0f cells, and the limit is %d",
                             grid->where, cells, PLAN_MOST_CELLS);
    }
    plan->cells = memory_zeroed((size_t)cells, sizeof *plan->cells);
    plan->positions = json_object();
    return true;
}

bool plan_build(struct plan *plan, const struct spec *spec, struct error *error) {
    struct grid *grids = grid_build_all(spec, &plan->catalog, error);
    bool ok = grids && make_room(plan, grids, spec->count, error);
    for (size_t i = 0; ok && i < spec->count; i++)
        for (size_t plugin = 0; ok && plugin < grids[i].plugin_count; plugin++)
            ok = expand(plan, &grids[i], plugin, error);
    grid_free_all(grids, spec->count);
    return ok;
}

void plan_free(struct plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        json_decref(plan->cells[i].params);
        json_decref(plan->cells[i].options);
    }
    free(plan->cells);
    json_decref(plan->positions);
    shelf_free(&plan->shelf);
    catalog_free(&plan->catalog);
    *plan = (struct plan){0};
}
