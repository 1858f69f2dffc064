/* Google Benchmark's JSON, with an entry for each sample. A sample is a repetition of one
 * iteration. mlpbench takes no CPU time, so cpu_time, which the tools need, is the wall time too.
 * Times are in nanoseconds, since compare.py prints them with no decimals. */
#include "export/export.h"
#include "results/cell.h"
#include "results/result.h"

#include <math.h>

static void add_entries(json_t *entries, const char *name, size_t family, const json_t *cell) {
    json_int_t repetitions = (json_int_t)cell_summary(cell, "train_s").count, repetition = 0;
    size_t i;
    json_t *sample;
    json_array_foreach (cell_samples(cell), i, sample) {
        double train_ns = 1e9 * json_get_number(sample, "train_s");
        if (isnan(train_ns))
            continue;
        json_t *entry = json_pack(
            "{ss sI si ss ss sI sI si si sf sf ss}", "name", name, "family_index",
            (json_int_t)family, "per_family_instance_index", 0, "run_name", name, "run_type",
            "iteration", "repetitions", repetitions, "repetition_index", repetition++, "threads", 1,
            "iterations", 1, "real_time", train_ns, "cpu_time", train_ns, "time_unit", "ns");
        if (json_is_number(json_object_get(cell, "test_accuracy")))
            json_object_set(entry, "test_accuracy", json_object_get(cell, "test_accuracy"));
        json_array_append_new(entries, entry);
    }
}

void export_gbench(const json_t *result, FILE *file) {
    const json_t *machine = result_machine(result, NULL);
    json_t *named = export_name_cells(result), *entries = json_array(), *cell;
    const char *name;
    size_t family = 0;
    json_object_foreach (named, name, cell)
        add_entries(entries, name, family++, cell);
    json_t *all = json_pack(
        "{s{sO* sO* ss sO* sO* sO* ss} so}", "context", "date", json_object_get(result, "started"),
        "host_name", json_object_get(machine, "host"), "executable", "mlpbench", "num_cpus",
        json_object_get(machine, "cores"), "cpu", json_object_get(machine, "cpu"), "gpu",
        json_object_get(machine, "gpu"), "commit", result_commit(result), "benchmarks", entries);
    json_dumpf(all, file, JSON_FLAGS | JSON_INDENT(2));
    fputc('\n', file);
    json_decref(all);
    json_decref(named);
}
