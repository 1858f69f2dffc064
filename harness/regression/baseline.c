#include "regression/baseline.h"

#include "results/cell.h"
#include "results/result.h"

json_t *baseline_create(const json_t *result) {
    return json_pack("{si sb sO* sO* sO* s{} s[]}", "format", RESULT_FORMAT, "complete", true,
                     "started", json_object_get(result, "started"), "machine",
                     result_machine(result, NULL), "build", json_object_get(result, "build"),
                     "datasets", "cells");
}

void baseline_pin(json_t *baseline, const json_t *result, const json_t *cell, const char *night) {
    json_t *pinned = json_copy((json_t *)cell);
    json_object_del(pinned, "nightly");
    json_object_del(pinned, "profile");
    json_object_set(pinned, "machine", result_machine(result, cell));
    json_object_set_new(
        pinned, "pinned",
        json_pack("{so ss ss sO?}", "night", json_from_text(night), "started",
                  json_get_text(result, "started", ""), "commit", result_commit(result), "plugin",
                  json_object_get(json_object_get(result, "plugins"), cell_variant(cell))));
    json_array_append_new(result_cells(baseline), pinned);
    json_object_update(json_ensure_object(baseline, "datasets"), result_datasets(result));
}

static bool is_accepted(const json_t *cell, const json_t *variants) {
    return json_array_size(variants) == 0 ||
           json_contains(variants, json_object_get(cell_params(cell), "variant"));
}

json_t *baseline_accept(const json_t *old, const json_t *result, const char *night,
                        const json_t *variants) {
    json_t *baseline = baseline_create(result), *cell;
    size_t i;
    json_object_update(result_datasets(baseline), result_datasets(old));
    json_array_foreach (result_cells(old), i, cell)
        if (!is_accepted(cell, variants))
            json_array_append(result_cells(baseline), cell);
    json_array_foreach (result_cells(result), i, cell)
        if (is_accepted(cell, variants) && cell_is_timed(cell))
            baseline_pin(baseline, result, cell, night);
    return baseline;
}

json_t *baseline_origin(const json_t *cell) {
    return json_object_get(cell, "pinned");
}
