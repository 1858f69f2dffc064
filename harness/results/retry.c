#include "results/retry.h"

#include "results/cell.h"
#include "results/result.h"

static bool is_lost(const json_t *cell) {
    return cell_is(cell, STATUS_FAILED) || cell_is(cell, STATUS_TIMEOUT);
}

bool retry_has_work(const json_t *result) {
    size_t i;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        if (is_lost(cell) || json_get_text(cell_profile(cell), "error", NULL))
            return true;
    return false;
}

void retry_reopen(json_t *result) {
    json_t *cells = result_cells(result), *proven = json_object(), *cell;
    size_t i;
    json_array_foreach (cells, i, cell) {
        if (!is_lost(cell) || json_array_size(cell_samples(cell)) > 0)
            json_object_set_new(proven, cell_variant(cell), json_true());
        if (is_lost(cell))
            json_object_update_new(cell, json_pack("{ss sn}", "status", STATUS_PENDING, "reason"));
        if (json_get_text(cell_profile(cell), "error", NULL))
            json_object_del(cell, "profile");
    }
    while (i-- > 0) {
        const char *variant = cell_variant(json_array_get(cells, i));
        if (!json_object_get(proven, variant)) {
            json_object_del(json_object_get(result, "plugins"), variant);
            json_array_remove(cells, i);
        }
    }
    json_decref(proven);
}
