#include "tuning/bench.h"

#include "base/interrupt.h"
#include "cell/record.h"
#include "sweep/sample.h"

#include <math.h>

/* A candidate that takes this much longer than the first sample did has lost anyway. */
#define MOST_SLOWDOWN 20
#define LEAST_TIMEOUT_S 10

static struct cell *cell_with(struct bench *bench, const struct setting *values) {
    FOR_EACH (cell, bench->tried, bench->count)
        if (cell->tuned_values == values)
            return cell;
    APPEND(bench->tried, bench->count) = (struct cell){
        .record = json_object(), .params = bench->planned->params, .tuned_values = values};
    return &bench->tried[bench->count - 1];
}

bool bench_is_over(const struct bench *bench) {
    return bench->is_broken || interrupt_signal();
}

double bench_measure(struct bench *bench, const struct setting *values) {
    struct cell *cell = cell_with(bench, values);
    if (bench_is_over(bench) || (cell->status != CELL_OK && cell->status != CELL_PENDING))
        return NAN;
    struct plan_cell changed = *bench->planned;
    changed.tuned_values = values;
    if (bench->timeout_s > 0)
        changed.params.timeout_s = fmin(changed.params.timeout_s, bench->timeout_s);
    double train_s;
    bench->is_broken = !sample_add_to(cell, &changed, bench->cache, &train_s, &bench->error);
    if (bench->timeout_s == 0 && train_s > 0)
        bench->timeout_s = fmax(LEAST_TIMEOUT_S, MOST_SLOWDOWN * cell_median(cell, MEASURE_WALL_S));
    return cell->status == CELL_OK && train_s > 0 ? train_s : NAN;
}

void bench_free(struct bench *bench) {
    FOR_EACH (cell, bench->tried, bench->count)
        record_release(cell);
    free(bench->tried);
}
