#include "sweep/floors.h"

#include "cell/precision.h"
#include "limits/floor.h"

#include <math.h>

enum { ENTRY_BYTES = 4096, MOST_COUNTED_ROWS = 4096 };

struct device {
    enum { UNASKED, KNOWN, MEASURED_AGAIN, UNKNOWN } state;
    struct limits limits;
    struct error fault;
};

/* The mean of rows that are spread over the first `count`. */
static double nonzero_inputs(const struct dataset_part *part, size_t count, size_t inputs) {
    size_t rows = MIN(count, MOST_COUNTED_ROWS), nonzero = 0;
    for (size_t i = 0; i < rows; i++)
        for (size_t input = 0; input < inputs; input++)
            nonzero += part->pixels[i * count / rows * inputs + input] != 0;
    return (double)nonzero / (double)rows;
}

static struct work work_of(const struct plan_cell *planned, const struct cell *cell) {
    const struct workload *workload = &planned->workload;
    const struct dataset *dataset = workload->dataset;
    bool is_request = workload->request_rows > 0;
    return (struct work){
        .is_request = is_request,
        .from_host = !workload->requests_on_device,
        .precision = precision_named(cell->params.precision),
        .inputs = dataset->inputs,
        .nonzero_inputs =
            is_request ? nonzero_inputs(&dataset->test, dataset->test.count, dataset->inputs)
                       : nonzero_inputs(&dataset->train, workload->train_samples, dataset->inputs),
        .hidden = (double)workload->shape.hidden,
        .classes = dataset->classes,
        .rows = is_request ? workload->request_rows : workload->train_samples,
        .batch = is_request ? workload->request_rows : workload->batch,
        .epochs = is_request ? 1 : cell_epochs(cell),
        .models = (double)MAX(1, workload->model_count),
        .cores = (double)cell->params.threads * cell->params.ranks};
}

static void ask(struct device *device, enum device_kind kind, bool afresh, json_t *document) {
    struct limits limits;
    bool ok = limits_get(&limits, kind, afresh, &device->fault);
    device->state = afresh ? MEASURED_AGAIN : ok ? KNOWN : UNKNOWN;
    if (!ok)
        return;
    device->limits = limits;
    json_object_set_new(json_ensure_object(document, "limits"), device_kind_names[kind],
                        limits_describe(&limits));
}

static json_t *find_floor(struct device *devices, const struct plan_cell *planned,
                          const struct cell *cell) {
    if (plan_servers(planned) > 0)
        return json_pack("{ss}", "note", "its device is a server's, whose limits are unknown");
    enum device_kind kind = cell_ran_on_gpu(cell) ? DEVICE_GPU : DEVICE_CPU;
    struct device *device = &devices[kind];
    if (device->state == UNASKED)
        ask(device, kind, false, cell->result->document);
    if (device->state == UNKNOWN)
        return json_pack("{so}", "note",
                         json_from_text(intern_format("its device's limits are unknown: %s",
                                                      device->fault.text)));
    struct work work = work_of(planned, cell);
    double seconds = cell_median(cell, cell_time(cell));
    bool was_below = seconds < floor_of(&work, &device->limits, kind).seconds;
    if (was_below && device->state == KNOWN)
        ask(device, kind, true, cell->result->document);
    struct floor floor = floor_of(&work, &device->limits, kind);
    const char *note = seconds < floor.seconds
                           ? "it is below its floor, even with the limits measured again"
                       : was_below ? "it was below its floor, until the limits were measured again"
                                   : NULL;
    return json_pack(
        "{so ss so ss so so so so so ss*}", "floor_s", json_from_number(floor.seconds), "resource",
        floor.resource, "multiple", json_from_number(seconds / floor.seconds), "device",
        device_kind_names[kind], "operations", json_from_number(floor.operations), "bytes",
        json_from_number(floor.bytes), "operations_per_s", json_from_number(floor.operations_per_s),
        "cache_bytes_per_s", json_from_number(floor.cache_bytes_per_s), "memory_bytes_per_s",
        json_from_number(floor.memory_bytes_per_s), "note", note);
}

bool floors_add(const struct plan *plan, struct store *store, struct error *error) {
    struct device devices[DEVICE_KINDS] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < plan->count; i++) {
        const struct cell *cell = &store->result->cells[i];
        if (cell_is_timed(cell) && !json_object_get(cell->record, "floor"))
            ok =
                store_reserve(store, ENTRY_BYTES, error) &&
                store_record(store, i,
                             json_pack("{so}", "floor", find_floor(devices, &plan->cells[i], cell)),
                             NULL, error);
    }
    return ok;
}
