#include "limits/floor.h"

#include "base/array.h"

#include <math.h>
#include <mlpbench/variant.h>

enum { MOST_CLUSTER_BLOCKS = 16, BF16_PIECES_OF_FP32 = 3 };

struct term {
    double seconds;
    const char *resource;
};

static struct term longer(struct term a, struct term b) {
    return b.seconds > a.seconds ? b : a;
}

/* A cell may use any format that is at least as precise as its own. */
static double arithmetic_rate(uint32_t precision, const double *of) {
    double exact = precision == MLPBENCH_FP64 ? of[LIMIT_FP64]
                                              : fmax(fmax(of[LIMIT_FP64], of[LIMIT_FP32]),
                                                     of[LIMIT_BF16] / BF16_PIECES_OF_FP32);
    if (precision == MLPBENCH_FP64 || precision == MLPBENCH_FP32)
        return exact;
    double of_11_bits = fmax(exact, fmax(of[LIMIT_TF32], of[LIMIT_FP16]));
    return precision == MLPBENCH_BF16 ? fmax(of_11_bits, of[LIMIT_BF16]) : of_11_bits;
}

/* Training makes the wide product twice and the narrow one three times. */
static double row_operations(const struct work *work) {
    double wide = 2 * work->nonzero_inputs * work->hidden,
           narrow = 2 * work->hidden * work->classes;
    return work->is_request ? wide + narrow : 2 * wide + 3 * narrow;
}

/* A step uses some multiprocessors, which must then meet. More of them take longer to. */
static struct term quickest_step(const struct work *work, const double *of, double rate) {
    const struct {
        double multiprocessors;
        enum limit barrier;
    } scopes[] = {{1, LIMIT_BLOCK_BARRIER},
                  {fmin(MOST_CLUSTER_BLOCKS, of[LIMIT_CORES]), LIMIT_CLUSTER_BARRIER},
                  {of[LIMIT_CORES], LIMIT_GRID_BARRIER}};
    double whole_card_s = work->rows / ceil(work->rows / work->batch) * row_operations(work) / rate;
    struct term best = {NAN, NULL};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        struct term own =
            longer((struct term){of[scopes[i].barrier], limit_rows[scopes[i].barrier].label},
                   (struct term){whole_card_s * of[LIMIT_CORES] / scopes[i].multiprocessors,
                                 "arithmetic"});
        if (!isnan(own.seconds) && !(best.seconds <= own.seconds))
            best = own;
    }
    return best;
}

static struct term on_gpu(const struct work *work, const double *of, double rate,
                          struct term bound) {
    if (work->is_request && work->from_host)
        bound = longer(bound, (struct term){work->rows * work->inputs / of[LIMIT_BUS],
                                            limit_rows[LIMIT_BUS].label});
    if (!work->is_request) {
        struct term step = quickest_step(work, of, rate);
        step.seconds *= work->epochs * ceil(work->rows / work->batch);
        bound = longer(bound, step);
    }
    struct term trips = {work->epochs * fmax(0, of[LIMIT_ROUND_TRIP]),
                         limit_rows[LIMIT_ROUND_TRIP].label};
    return (struct term){bound.seconds + trips.seconds, longer(bound, trips).resource};
}

/* A CPU has no room for W1 in its registers, so each step loads at least one row's weights. */
static struct term on_cpu(const struct work *work, double cache_rate, struct term bound) {
    double size = work->precision == MLPBENCH_FP64 ? 8 : work->precision >= MLPBENCH_FP16 ? 2 : 4;
    double steps = work->models * work->epochs * ceil(work->rows / work->batch);
    double weights = (work->nonzero_inputs + work->classes) * work->hidden;
    return longer(bound,
                  (struct term){steps * weights * size * (work->is_request ? 1 : 2) / cache_rate,
                                limit_rows[LIMIT_CACHE].label});
}

struct floor floor_of(const struct work *work, const struct limits *limits,
                      enum device_kind device) {
    const double *of = limits->of;
    double cores = device == DEVICE_CPU ? fmin(work->cores, of[LIMIT_CORES]) : 1;
    double rows = work->models * work->epochs * work->rows;
    bool is_cached = !(work->rows * work->nonzero_inputs > of[LIMIT_CACHE_BYTES]);
    struct floor floor = {
        .operations = rows * row_operations(work),
        .bytes = rows * work->nonzero_inputs,
        .operations_per_s = cores * arithmetic_rate(work->precision, of),
        .cache_bytes_per_s = cores * of[LIMIT_CACHE],
        .memory_bytes_per_s =
            fmax(of[LIMIT_MEMORY], fmin(cores * of[LIMIT_MEMORY], of[LIMIT_ALL_CORES]))};
    struct term bound =
        longer((struct term){floor.operations / floor.operations_per_s, "arithmetic"},
               (struct term){floor.bytes /
                                 (is_cached ? floor.cache_bytes_per_s : floor.memory_bytes_per_s),
                             limit_rows[is_cached ? LIMIT_CACHE : LIMIT_MEMORY].label});
    bound = device == DEVICE_GPU ? on_gpu(work, of, floor.operations_per_s, bound)
                                 : on_cpu(work, floor.cache_bytes_per_s, bound);
    floor.seconds = bound.seconds;
    floor.resource = bound.resource;
    return floor;
}
