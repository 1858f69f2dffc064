#include "sweep/layout.h"

#include "base/file.h"
#include "results/cell.h"
#include "results/result.h"
#include "workload/precision.h"

/* A new reference to why the cell asks for what its plugin does not have, or NULL. */
static json_t *mismatch(const struct plan_cell *planned) {
    const struct plugin *plugin = planned->plugin;
    if (!plugin->described)
        return NULL;
    if (!(plugin->precisions & planned->precision))
        return json_sprintf("it does not offer %s", precision_name(planned->precision));
    if (planned->ranks > 1 && !plugin->has_ranks)
        return json_string("it does not use several ranks");
    if (planned->servers > 0 && plugin->has_ranks)
        return json_string("it uses MPI itself, and so cannot offload through it");
    if (planned->servers > 0 && !plugin->links_openmp && !plugin->status)
        return json_string("it has no OpenMP regions to offload");
    if (planned->wants_tuning && !planned->tuning && !plugin->status)
        return json_string(
            "it has not been tuned for this machine, shape and build: run `mlpbench tune` "
            "with the same keys");
    return NULL;
}

static json_t *new_cell(const struct plan_cell *planned) {
    const struct plugin *plugin = planned->plugin;
    json_t *controls = controls_describe(&planned->controls);
    json_t *cell = cell_create(planned->params, planned->options, controls);
    json_decref(controls);
    json_object_set_new(cell, "rate", json_real(planned->workload.rate));
    json_object_set(cell, "tuning", planned->tuning);
    json_t *reason = mismatch(planned);
    /* Whether this machine has a card says nothing of the servers'. */
    bool may_run_elsewhere = planned->servers > 0 && plugin->links_openmp;
    if (reason) {
        json_object_set_new(cell, "status", json_string(STATUS_SKIPPED));
        json_object_set_new(cell, "reason", reason);
    } else if (plugin->status && !may_run_elsewhere) {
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
    for (size_t i = 0; i < plan->count; i++) {
        json_t *cell = new_cell(&plan->cells[i]);
        if (plan->shards)
            json_object_set_new(cell, "position",
                                json_integer((json_int_t)plan->cells[i].position_in_sweep));
        json_array_append_new(result_cells(result), cell);
    }
    json_object_set(result, "shards", plan->shards);
    return result;
}
