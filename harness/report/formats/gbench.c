/* Google Benchmark's JSON, with an entry for each sample. A sample is a repetition of one
 * iteration. The tools judge by cpu_time, which misses a GPU's work, so it is the wall time too.
 * Times are in nanoseconds, since compare.py prints them with no decimals. */
#include "report/formats/export.h"

#include <math.h>

static void add_entries(json_t *entries, const char *name, size_t family, const struct cell *cell) {
    json_int_t repetitions = (json_int_t)cell_summary(cell, cell_time(cell)).count, repetition = 0;
    FOR_EACH (sample, cell->samples, cell->sample_count) {
        double time_ns = 1e9 * sample->measures[cell_time(cell)];
        if (isnan(time_ns))
            continue;
        json_t *entry = json_pack(
            "{ss sI si ss ss sI sI si si sf sf ss}", "name", name, "family_index",
            (json_int_t)family, "per_family_instance_index", 0, "run_name", name, "run_type",
            "iteration", "repetitions", repetitions, "repetition_index", repetition++, "threads", 1,
            "iterations", 1, "real_time", time_ns, "cpu_time", time_ns, "time_unit", "ns");
        if (isfinite(cell->test_accuracy))
            measures_set(entry, MEASURE_TEST_ACCURACY, cell->test_accuracy);
        if (isfinite(sample->measures[MEASURE_IMAGES_PER_S] +
                     sample->measures[MEASURE_LATENCY_P99_S]))
            json_object_update_new(entry, json_pack("{sf sf}", "items_per_second",
                                                    sample->measures[MEASURE_IMAGES_PER_S],
                                                    measures[MEASURE_LATENCY_P99_S].name,
                                                    sample->measures[MEASURE_LATENCY_P99_S]));
        json_array_append_new(entries, entry);
    }
}

void export_gbench(const struct result *result, FILE *file) {
    g_autofree const char **names = export_name_cells(result);
    const json_t *machine = result->machine;
    json_t *entries = json_array();
    for (size_t i = 0, family = 0; i < result->count; i++)
        if (names[i])
            add_entries(entries, names[i], family++, &result->cells[i]);
    json_auto_t *all = json_pack(
        "{s{ss sO* ss sO* sO* sO* ss} so}", "context", "date", result->started, "host_name",
        json_object_get(machine, "host"), "executable", "mlpbench", "num_cpus",
        json_object_get(machine, "cores"), "cpu", json_object_get(machine, "cpu"), "gpu",
        json_object_get(machine, "gpu"), "commit", result->commit, "benchmarks", entries);
    json_print(all, file);
}
