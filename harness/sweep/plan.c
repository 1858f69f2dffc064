#include "sweep/plan.h"

#include "base/memory.h"
#include "results/keys.h"
#include "results/result.h"
#include "sweep/axes.h"
#include "sweep/tunings.h"
#include "sweep/values.h"
#include "workload/precision.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

/* The value of a key that is not reserved, or NULL if the plugin has an option of that name. */
static const json_t *unless_shadowed(const struct plan_cell *cell, const char *key) {
    return plugin_option(cell->plugin, key) ? NULL : json_object_get(cell->options, key);
}

static bool has_choice(const struct plan_cell *cell, const char *key, const char *choice) {
    const char *chosen = json_string_value(unless_shadowed(cell, key));
    return chosen && strcmp(chosen, choice) == 0;
}

static double rate_factor(const struct plan_cell *cell, uint32_t batch) {
    if (has_choice(cell, "rate_scaling", "linear"))
        return (double)batch / KEYS_UNSCALED_BATCH;
    return has_choice(cell, "rate_scaling", "sqrt") ? sqrt((double)batch / KEYS_UNSCALED_BATCH) : 1;
}

static uint32_t count_of(const struct plan_cell *cell, const char *key) {
    return unless_shadowed(cell, key) ? integer(cell->options, key) : 1;
}

/* A cell takes the default of a key that means nothing to it, and so is measured once. */
static void ignore_key(struct plan_cell *cell, const char *key) {
    json_t *usual = values_or_default(NULL, keys_find(key));
    if (unless_shadowed(cell, key))
        json_object_set(cell->options, key, json_array_get(usual, 0));
    json_decref(usual);
}

static void find_processes(struct plan_cell *cell) {
    bool is_remote = has_choice(cell, "offload", "remote");
    if (!is_remote) {
        ignore_key(cell, "offload_servers");
        ignore_key(cell, "offload_compression");
    }
    cell->ranks = count_of(cell, "ranks");
    cell->servers = is_remote ? count_of(cell, "offload_servers") : 0;
    cell->compresses = has_choice(cell, "offload_compression", "zstd");
}

static struct loading loading_of(const struct plan_cell *cell) {
    json_int_t threads = json_integer_value(unless_shadowed(cell, "load_threads"));
    bool maps = has_choice(cell, "load", "mmap");
    if (!maps && !has_choice(cell, "load", "read") && threads <= 1)
        return (struct loading){0};
    return (struct loading){maps, threads > 1 ? (uint32_t)threads : 1};
}

/* Also puts the dataset's identity and the number that "all" stands for into the options. */
static bool find_workload(struct plan_cell *cell, struct shelf *shelf, const struct grid *grid,
                          struct error *error) {
    json_t *values = cell->options;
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
    batch = batch < rows ? batch : rows;
    cell->workload = (struct workload){
        .dataset = dataset,
        .shape = {dataset->inputs, integer(values, "hidden"), dataset->classes},
        .batch = batch,
        .epochs = integer(values, "epochs"),
        .train_samples = rows,
        .rate = json_get_number(values, "learning_rate") * rate_factor(cell, batch),
        .target_accuracy = json_number_value(unless_shadowed(cell, "target_accuracy")),
        .seed = (uint64_t)json_integer_value(json_object_get(values, "seed")),
    };
    json_object_set_new(values, "dataset", json_string(dataset_identity(dataset)));
    json_object_set_new(values, "train_samples", json_integer(rows));
    return check_size(&cell->workload, error) || error_locate(error, grid->where);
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
        plan_cell_release(cell);
    } else {
        json_object_set_new(plan->positions, key, json_integer((json_int_t)plan->count));
        plan->cells[plan->count++] = *cell;
    }
    free(key);
}

static bool expand(struct plan *plan, const struct grid *grid, size_t plugin, json_t *axes,
                   struct error *error) {
    size_t count = (size_t)axes_count_cells(axes);
    struct plan_cell cell = {.plugin = grid->plugins[plugin],
                             .controls = controls_from_lists(grid->lists)};
    json_array_append(plan->launchers, json_object_get(grid->lists, "launcher"));
    for (size_t i = 0; i < count; i++) {
        cell.options = axes_pick(axes, count, i);
        if (!find_workload(&cell, &plan->shelf, grid, error)) {
            json_decref(cell.options);
            return false;
        }
        cell.precision = precision_named(json_get_text(cell.options, "precision", ""));
        cell.threads = integer(cell.options, "threads");
        cell.loading = loading_of(&cell);
        find_processes(&cell);
        if (cell.plugin->described && !cell.plugin->is_tunable)
            ignore_key(&cell, "tuned");
        cell.wants_tuning =
            has_choice(&cell, "tuned", "yes") || has_choice(&cell, "tuned", "tiling");
        cell.params = identity_of(cell.options, cell.plugin);
        add_cell(plan, &cell);
    }
    return true;
}

/* By arithmetic, so that an absurd sweep is refused at once. */
static bool make_room(struct plan *plan, const struct grid *grids, size_t count,
                      struct error *error) {
    double cells = 0;
    for (const struct grid *grid = grids; grid < grids + count; grid++) {
        for (size_t plugin = 0; plugin < grid->plugin_count; plugin++) {
            json_t *products = axes_of_plugin(grid, plugin, error);
            if (!products)
                return false;
            for (size_t i = 0; i < json_array_size(products); i++)
                cells += axes_count_cells(json_array_get(products, i));
            json_decref(products);
        }
        if (cells > PLAN_MOST_CELLS)
            return error_set(error, "%s: the sweep comes to %.0f cells, and the limit is %d",
                             grid->where, cells, PLAN_MOST_CELLS);
    }
    plan->cells = memory_zeroed((size_t)cells, sizeof *plan->cells);
    plan->positions = json_object();
    plan->launchers = json_array();
    return true;
}

static bool expand_plugin(struct plan *plan, const struct grid *grid, size_t plugin,
                          struct error *error) {
    json_t *products = axes_of_plugin(grid, plugin, error);
    bool ok = products != NULL;
    for (size_t i = 0; ok && i < json_array_size(products); i++)
        ok = expand(plan, grid, plugin, json_array_get(products, i), error);
    json_decref(products);
    return ok;
}

/* The values stay out of the identity, so that a cell is still itself when it is tuned again. */
static bool apply_tuning(struct plan_cell *cell, const char *machine, struct error *error) {
    json_t *stored;
    bool ok = tunings_find(&stored, cell, machine, error);
    json_t *values =
        json_object_get(stored, has_choice(cell, "tuned", "yes") ? "values" : "tiling_values");
    if (stored) {
        json_object_update(cell->options, values);
        cell->tuning =
            json_pack("{sO sO?}", "values", values, "tuned", json_object_get(stored, "tuned"));
    }
    json_decref(stored);
    return ok;
}

static bool apply_tunings(struct plan *plan, struct error *error) {
    char *machine = NULL;
    bool ok = true;
    for (struct plan_cell *cell = plan->cells; ok && cell < plan->cells + plan->count; cell++) {
        if (cell->wants_tuning) {
            machine = machine ? machine : result_this_machine_name();
            ok = apply_tuning(cell, machine, error);
        }
    }
    free(machine);
    return ok;
}

bool plan_build(struct plan *plan, const struct spec *spec, struct error *error) {
    struct grid *grids = grid_build_all(spec, &plan->catalog, error);
    bool ok = grids && make_room(plan, grids, spec->count, error);
    for (size_t i = 0; ok && i < spec->count; i++)
        for (size_t plugin = 0; ok && plugin < grids[i].plugin_count; plugin++)
            ok = expand_plugin(plan, &grids[i], plugin, error);
    for (size_t i = 0; i < plan->count; i++)
        plan->cells[i].controls.profile |= spec->profiles_all;
    grid_free_all(grids, spec->count);
    return ok && apply_tunings(plan, error);
}

void plan_cell_release(const struct plan_cell *cell) {
    json_decref(cell->params);
    json_decref(cell->options);
    json_decref(cell->tuning);
}

void plan_free(struct plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        plan_cell_release(&plan->cells[i]);
    free(plan->cells);
    json_decref(plan->positions);
    json_decref(plan->launchers);
    json_decref(plan->shards);
    shelf_free(&plan->shelf);
    catalog_free(&plan->catalog);
    *plan = (struct plan){0};
}
