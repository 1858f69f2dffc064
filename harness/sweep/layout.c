#include "sweep/layout.h"

#include "base/file.h"
#include "cell/precision.h"
#include "cell/record.h"

/* Why the cell asks for what its plugin does not have, or NULL. */
static const char *mismatch(const struct plan_cell *planned) {
    const struct plugin *plugin = planned->plugin;
    if (!plugin->described)
        return NULL;
    if (!(plugin->precisions & precision_named(planned->params.precision)))
        return intern_format("it does not offer %s", planned->params.precision);
    if (planned->params.task == TASK_INFER && !plugin->has_answer)
        return "it does not answer requests";
    if (planned->params.ranks > 1 && !plugin->has_ranks)
        return "it does not use several ranks";
    if (plan_servers(planned) > 0 && plugin->has_ranks)
        return "it uses MPI itself, and so cannot offload through it";
    if (plan_servers(planned) > 0 && !plugin->links_openmp && !plugin->status)
        return "it has no OpenMP regions to offload";
    if (planned->params.tuned && !planned->tuned_at && !plugin->status)
        return "it has not been tuned for this machine, shape and build: run `mlpbench tune` "
               "with the same keys";
    return NULL;
}

static json_t *new_record(const struct plan_cell *planned) {
    const struct plugin *plugin = planned->plugin;
    const struct cell_params *params = &planned->params;
    json_t *options = params_describe(params, AFFECTS_IDENTITY, true);
    FOR_EACH (option, plugin->options, plugin->option_count)
        json_object_set_new(options, option->name, json_string(plan_option_value(planned, option)));
    json_t *record = json_pack("{so so so ss sn sn sn s[] s[] sf}", "params",
                               params_describe(params, AFFECTS_IDENTITY, false), "options", options,
                               "controls", params_describe(params, AFFECTS_MEASURING, true),
                               "status", cell_status_names[CELL_PENDING], "reason", "test_accuracy",
                               "test_loss", "epochs", "samples", "rate", planned->workload.rate);
    if (planned->workload.models)
        json_object_set_new(record, "models", json_array());
    if (planned->tuned_at)
        json_object_set_new(record, "tuning",
                            json_pack("{so ss}", "values", settings_to_json(planned->tuned_values),
                                      "tuned", planned->tuned_at));
    /* Whether this machine has a card says nothing of the servers'. */
    bool may_run_elsewhere = plan_servers(planned) > 0 && plugin->links_openmp;
    if (mismatch(planned))
        json_object_update_new(record, record_status(CELL_SKIPPED, mismatch(planned)));
    else if (plugin->status && !may_run_elsewhere)
        json_object_update_new(record, record_status(plugin->status, plugin->reason));
    return record;
}

static json_t *describe_plugin(const struct plugin *plugin) {
    json_t *names = json_array();
    FOR_EACH (option, plugin->options, plugin->option_count)
        json_array_append_new(names, json_string(option->name));
    return json_pack("{so ss ss? so sb so?}", "file", json_from_text(file_name_of(plugin->path)),
                     "checksum", plugin->checksum.hex, "build", plugin->build, "options", names,
                     "peer", plugin->is_peer, "rung",
                     plugin->rung ? json_integer(plugin->rung) : NULL);
}

struct result *layout_new(const struct plan *plan) {
    json_t *document = result_new_document(), *plugins = json_object_get(document, "plugins");
    json_object_set_new(document, "datasets", dataset_cache_describe(&plan->datasets));
    for (const struct plugin *plugin = plan->catalog.plugins; plugin; plugin = plugin->next)
        json_object_set_new(plugins, plugin->name, describe_plugin(plugin));
    FOR_EACH (planned, plan->cells, plan->count) {
        json_t *record = new_record(planned);
        if (plan->shards)
            json_object_set_new(record, "position",
                                json_integer((json_int_t)planned->position_in_sweep));
        json_array_append_new(json_object_get(document, "cells"), record);
    }
    json_object_set(document, "shards", plan->shards);
    return result_parse(document);
}

const char *layout_file_stem(const struct plan_cell *planned) {
    const struct cell_params *params = &planned->params;
    char *stem = g_strdup_printf("%s-%s-%u-%.8s", params->variant, params->precision, params->batch,
                                 checksum_of_bytes(planned->key, strlen(planned->key)).hex);
    return intern_take(g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '-'));
}
