#include "regression/baseline.h"

json_t *baseline_create(const struct result *result) {
    return json_pack("{si sb ss sO* sO* sO* s{} s[]}", "format", RESULT_FORMAT, "complete", true,
                     "started", result->started, "machine", result->machine, "build",
                     json_object_get(result->document, "build"), "source",
                     json_object_get(result->document, "source"), "datasets", "cells");
}

/* Takes over `record`, which is for that cell. */
static void add(json_t *baseline, const struct cell *cell, json_t *record) {
    json_array_append_new(json_object_get(baseline, "cells"), record);
    json_object_update(json_ensure_object(baseline, "datasets"),
                       json_object_get(cell->result->document, "datasets"));
}

void baseline_pin(json_t *baseline, const struct cell *cell, const char *night) {
    const struct result *result = cell->result;
    json_t *record = json_copy(cell->record);
    json_object_del(record, "nightly");
    json_object_del(record, "profile");
    json_object_set(record, "machine", (json_t *)cell->machine);
    json_object_set_new(record, "pinned",
                        json_pack("{so ss ss sO?}", "night", json_from_text(night), "started",
                                  result->started, "commit", result->commit, "plugin",
                                  result_plugin_entry(result->document, cell->record)));
    add(baseline, cell, record);
}

struct result *baseline_accept(const struct result *old, const struct result *result,
                               const char *night, const char *const *variants) {
    json_t *baseline = baseline_create(result);
    FOR_EACH (cell, old ? old->cells : NULL, old->count)
        if (*variants && !g_strv_contains(variants, cell->params.variant))
            add(baseline, cell, json_incref(cell->record));
    FOR_EACH (cell, result->cells, result->count)
        if (cell_is_timed(cell) && (!*variants || g_strv_contains(variants, cell->params.variant)))
            baseline_pin(baseline, cell, night);
    return result_parse(baseline);
}
