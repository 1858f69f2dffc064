/* Bencher's metric format. Its built-in measure "latency" is in nanoseconds. */
#include "export/export.h"
#include "results/cell.h"

#include <math.h>

static void set_if_finite(json_t *measures, const char *measure, const char *field, double value) {
    if (isfinite(value))
        json_object_set_new(json_ensure_object(measures, measure), field, json_real(value));
}

void export_bmf(const json_t *result, FILE *file) {
    json_t *named = export_name_cells(result), *all = json_object(), *cell;
    const char *name;
    json_object_foreach (named, name, cell) {
        json_t *measures = json_ensure_object(all, name);
        struct summary train_s = cell_summary(cell, "train_s");
        set_if_finite(measures, "latency", "value", 1e9 * train_s.median);
        set_if_finite(measures, "latency", "lower_value", 1e9 * train_s.low);
        set_if_finite(measures, "latency", "upper_value", 1e9 * train_s.high);
        set_if_finite(measures, "test-accuracy", "value", json_get_number(cell, "test_accuracy"));
    }
    json_dumpf(all, file, JSON_FLAGS | JSON_INDENT(2));
    fputc('\n', file);
    json_decref(all);
    json_decref(named);
}
