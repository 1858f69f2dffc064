#include "sweep/layout.h"

#include "base/file.h"
#include "results/cell.h"
#include "results/fingerprint.h"
#include "results/result.h"
#include "workload/precision.h"

#include <stdlib.h>
#include <string.h>

static json_t *new_cell(const struct plan_cell *planned) {
    const struct plugin *plugin = planned->plugin;
    json_t *controls = controls_describe(&planned->controls);
    json_t *cell = cell_create(planned->params, planned->options, controls);
    json_decref(controls);
    json_object_set_new(cell, "rate", json_real(planned->workload.rate));
    if (plugin->described && !(plugin->precisions & planned->precision)) {
        json_object_set_new(cell, "status", json_string(STATUS_SKIPPED));
        json_object_set_new(
            cell, "reason",
            json_sprintf("it does not offer %s", precision_name(planned->precision)));
    } else if (plugin->status) {
        json_object_set_new(cell, "status", json_string(plugin->status));
        json_object_set_new(cell, "reason", json_from_text(plugin->reason));
    }
    return cell;
}

json_t *layout_new(const struct plan *plan) {
    json_t *result = result_create();
    for (const struct plugin *plugin = plan->catalog.plugins; plugin; plugin = plugin->next)
        json_object_set_new(json_object_get(result, "plugins"), plugin->name,
                            json_pack("{so ss ss?}", "file",
                                      json_from_text(file_name_of(plugin->path)), "checksum",
                                      plugin->checksum.hex, "build", plugin->build));
    json_object_set_new(result, "datasets", shelf_describe(&plan->shelf));
    for (size_t i = 0; i < plan->count; i++)
        json_array_append_new(result_cells(result), new_cell(&plan->cells[i]));
    return result;
}

/* Every entry of the result's table `what` must still be there, with the same checksum. */
static bool same_files(const json_t *then, const json_t *now, const char *what,
                       struct error *error) {
    const char *key;
    json_t *was;
    json_object_foreach (json_object_get(then, what), key, was) {
        const json_t *is = json_object_get(json_object_get(now, what), key);
        if (!json_equal(json_object_get(was, "checksum"), json_object_get(is, "checksum")))
            return error_set(error, "the %.*s %s has changed, or is no longer in the sweep",
                             (int)strlen(what) - 1, what, json_get_text(was, "name", key));
    }
    return true;
}

/* Puts each old cell in the place that `fresh` has for it. */
static bool carry_cells_over(const json_t *result, json_t *fresh, const struct plan *plan,
                             struct error *error) {
    json_t *taken = json_object(), *cell;
    size_t i;
    bool ok = true;
    json_array_foreach (result_cells(result), i, cell) {
        char *key = json_to_key(cell_params(cell));
        const json_t *position = json_object_get(plan->positions, key);
        ok = position && !json_object_get(taken, key);
        json_object_set_new(taken, key, json_true());
        free(key);
        if (!ok) {
            char *label = cell_label(cell, result_datasets(result));
            error_format(error,
                         "it has the cell '%s', which this sweep does not name; give the "
                         "same sweep file and keys as before",
                         label);
            free(label);
            break;
        }
        size_t index = (size_t)json_integer_value(position);
        if (cell_is(cell, STATUS_PENDING))
            json_object_set_new(cell, "controls", controls_describe(&plan->cells[index].controls));
        json_array_set(result_cells(fresh), index, cell);
    }
    json_decref(taken);
    return ok;
}

bool layout_resume(json_t *result, const struct plan *plan, struct error *error) {
    json_t *fresh = layout_new(plan);
    bool ok = fingerprint_same_machine(json_object_get(result, "machine"),
                                       json_object_get(fresh, "machine"), error) &&
              same_files(result, fresh, "plugins", error) &&
              same_files(result, fresh, "datasets", error) &&
              carry_cells_over(result, fresh, plan, error);
    if (ok) {
        json_object_set(result, "cells", result_cells(fresh));
        json_object_set_new(result, "complete", json_false());
        json_object_update_missing(result, fresh);
        json_object_update_missing(json_ensure_object(result, "plugins"),
                                   json_object_get(fresh, "plugins"));
        json_object_update_missing(json_ensure_object(result, "datasets"), result_datasets(fresh));
    }
    json_decref(fresh);
    return ok;
}
