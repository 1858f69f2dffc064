#include "tuning/bench.h"

#include "base/interrupt.h"
#include "results/cell.h"
#include "sweep/sample.h"

#include <math.h>
#include <stdlib.h>

/* A candidate that takes this much longer than the first sample did has lost anyway. */
#define MOST_SLOWDOWN 20
#define LEAST_TIMEOUT_S 10

json_t *bench_cell(const struct bench *bench, const json_t *values) {
    char *key = json_to_key(values);
    json_t *cell = json_object_get(bench->cells, key);
    free(key);
    return cell;
}

static json_t *add_cell(struct bench *bench, json_t *values) {
    json_t *cell = json_pack("{sO ss s[]}", "values", values, "status", STATUS_PENDING, "samples");
    char *key = json_to_key(values);
    bench->cells = bench->cells ? bench->cells : json_object();
    json_object_set_new(bench->cells, key, cell);
    free(key);
    return cell;
}

bool bench_is_over(const struct bench *bench) {
    return bench->is_broken || interrupt_signal();
}

double bench_measure(struct bench *bench, json_t *values) {
    json_t *cell = bench_cell(bench, values);
    if (bench_is_over(bench) || (cell && !cell_is(cell, STATUS_OK)))
        return NAN;
    cell = cell ? cell : add_cell(bench, values);
    struct plan_cell changed = *bench->planned;
    changed.options = json_copy(changed.options);
    json_object_update(changed.options, values);
    if (bench->timeout_s > 0)
        changed.controls.timeout_s = fmin(changed.controls.timeout_s, bench->timeout_s);
    struct sampler sampler = {0};
    struct sample sample;
    bench->is_broken =
        !sampler_take(&sampler, &changed, cell, &bench->memo, &sample, &bench->error);
    sampler_free(&sampler);
    json_decref(changed.options);
    json_object_update_new(cell, sample.members);
    double train_s = json_get_number(sample.record, "train_s");
    if (sample.record) {
        if (bench->timeout_s == 0)
            bench->timeout_s =
                fmax(LEAST_TIMEOUT_S, MOST_SLOWDOWN * json_get_number(sample.record, "wall_s"));
        json_object_set_new(cell, "samples", json_pack("[o]", sample.record));
        bench->verdict.workload = &bench->planned->workload;
        json_object_update_new(cell,
                               verdict_on_cell(&bench->verdict, cell, changed.precision, false));
    }
    return cell_is(cell, STATUS_OK) && train_s > 0 && !bench_is_over(bench) ? train_s : NAN;
}

void bench_free(struct bench *bench) {
    json_decref(bench->cells);
    verdict_free(&bench->verdict);
    memo_free(&bench->memo);
}
