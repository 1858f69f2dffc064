/* Bencher's metric format. Its built-in measure "latency" is in nanoseconds. */
#include "report/formats/export.h"

#include <math.h>

static void set_if_finite(json_t *figures, const char *measure, const char *field, double value) {
    if (isfinite(value))
        json_object_set_new(json_ensure_object(figures, measure), field, json_real(value));
}

void export_bmf(const struct result *result, FILE *file) {
    g_autofree const char **names = export_name_cells(result);
    json_auto_t *all = json_object();
    for (size_t i = 0; i < result->count; i++) {
        json_t *figures = names[i] ? json_ensure_object(all, names[i]) : NULL;
        struct summary time = cell_summary(&result->cells[i], cell_time(&result->cells[i]));
        set_if_finite(figures, "latency", "value", 1e9 * time.median);
        set_if_finite(figures, "latency", "lower_value", 1e9 * time.low);
        set_if_finite(figures, "latency", "upper_value", 1e9 * time.high);
        set_if_finite(figures, "latency-p99", "value",
                      1e9 * cell_median(&result->cells[i], MEASURE_LATENCY_P99_S));
        set_if_finite(figures, "throughput", "value",
                      cell_median(&result->cells[i], MEASURE_IMAGES_PER_S));
        set_if_finite(figures, "test-accuracy", "value", result->cells[i].test_accuracy);
    }
    json_print(all, file);
}
