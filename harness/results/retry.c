#include "results/retry.h"

#include "cell/record.h"

static bool is_lost(const struct cell *cell) {
    return cell->status == CELL_FAILED || cell->status == CELL_TIMEOUT;
}

bool retry_has_work(const struct result *result) {
    FOR_EACH (cell, result->cells, result->count)
        if (is_lost(cell) || cell->profile.error)
            return true;
    return false;
}

void retry_reopen(struct result **result) {
    g_autoptr(GHashTable) proven = intern_table();
    json_t *document = json_incref((*result)->document), *records = json_array();
    FOR_EACH (cell, (*result)->cells, (*result)->count)
        if (!is_lost(cell) || cell->sample_count > 0)
            g_hash_table_add(proven, (void *)cell->params.variant);
    FOR_EACH (cell, (*result)->cells, (*result)->count) {
        if (is_lost(cell))
            json_object_update_new(cell->record, record_status(CELL_PENDING, NULL));
        if (cell->profile.error)
            json_object_del(cell->record, "profile");
        if (g_hash_table_contains(proven, cell->params.variant))
            json_array_append(records, cell->record);
        else
            json_object_del(json_object_get(document, "plugins"), cell->params.variant);
    }
    json_object_set_new(document, "cells", records);
    result_free(result);
    *result = result_parse(document);
}
