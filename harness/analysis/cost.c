#include "analysis/cost.h"

#include "base/memory.h"

#include <math.h>

#define MOST_UNSEEN_SHARE 0.05
/* A coarser granule must take this much off the squared error. */
#define LEAST_GRANULE_GAIN 0.2
/* And a knee this much, since it has many places to choose from. */
#define LEAST_KNEE_GAIN 0.4

enum { LEAST_POINTS_FOR_KNEE = 12, LEAST_POINTS_BESIDE_KNEE = 3 };

const char *const cost_axis_names[COST_AXES] = {"batch",  "hidden",  "train_samples",
                                                "epochs", "threads", "ranks"};

enum term {
    FLOP, /* first, so that it takes what a single point cannot tell apart */
    STEP,
    WEIGHT_BYTE,
    INPUT_BYTE,
    EPOCH,
    BARRIER,
    FLOP_NOT_THREADED,
    WEIGHT_BYTE_NOT_THREADED,
    LATENCY,
    BANDWIDTH,
    FLOP_NOT_SPREAD,
    SHARED_BANDWIDTH,
    FLOP_PAST_CORES,
    WEIGHT_BYTE_PAST_KNEE,
};

const char *const cost_term_names[COST_TERMS] = {
    [FLOP] = "FLOP",
    [STEP] = "step",
    [WEIGHT_BYTE] = "byte of weights in a step",
    [INPUT_BYTE] = "byte of input",
    [EPOCH] = "epoch",
    [BARRIER] = "stage of the threads' barriers",
    [FLOP_NOT_THREADED] = "FLOP that threads do not share",
    [WEIGHT_BYTE_NOT_THREADED] = "byte of weights that threads do not share",
    [LATENCY] = "stage of an all-reduce",
    [BANDWIDTH] = "byte that a rank all-reduces",
    [FLOP_NOT_SPREAD] = "FLOP that ranks do not share",
    [SHARED_BANDWIDTH] = "byte that all the ranks all-reduce",
    [FLOP_PAST_CORES] = "FLOP that waits for a core",
    [WEIGHT_BYTE_PAST_KNEE] = "byte of weights in a large step",
};

static double step_size(const double at[COST_AXES]) {
    return at[COST_BATCH] * at[COST_HIDDEN] / at[COST_RANKS];
}

/* Along the critical path: what is shared out counts once for each sharer's part. */
static void count_terms(const struct cost *cost, const double at[COST_AXES],
                        double counts[COST_TERMS]) {
    const struct cost_setting *setting = &cost->setting;
    double hidden = ceil(at[COST_HIDDEN] / cost->granule) * cost->granule;
    double threads = at[COST_THREADS], ranks = at[COST_RANKS], workers = threads * ranks;
    double steps = at[COST_EPOCHS] * ceil(at[COST_ROWS] / at[COST_BATCH]);
    double samples = at[COST_EPOCHS] * at[COST_ROWS];
    double flops = samples * hidden * (4 * setting->inputs + 6 * setting->classes);
    double weight_bytes = steps * hidden * (setting->inputs + setting->classes) * sizeof(float);
    counts[STEP] = steps;
    counts[FLOP] = flops / workers;
    counts[WEIGHT_BYTE] = weight_bytes / threads;
    counts[INPUT_BYTE] = samples * setting->inputs / ranks;
    counts[EPOCH] = at[COST_EPOCHS];
    counts[BARRIER] = steps * log2(threads);
    counts[FLOP_NOT_THREADED] = flops / ranks * (1 - 1 / threads);
    counts[WEIGHT_BYTE_NOT_THREADED] = weight_bytes * (1 - 1 / threads);
    counts[LATENCY] = steps * log2(ranks);
    counts[BANDWIDTH] = 2 * weight_bytes * (1 - 1 / ranks);
    counts[FLOP_NOT_SPREAD] = flops * (1 - 1 / ranks);
    counts[SHARED_BANDWIDTH] = 2 * weight_bytes * (ranks - 1);
    counts[FLOP_PAST_CORES] = flops * (1 / fmin(workers, setting->cores) - 1 / workers);
    counts[WEIGHT_BYTE_PAST_KNEE] = cost->knee > 0 && step_size(at) > cost->knee ? weight_bytes : 0;
}

struct cost_range cost_range(const struct cost_point *points, size_t count, enum cost_axis axis) {
    double seen[4];
    struct cost_range range = {0, INFINITY, INFINITY, 0, 0};
    for (const struct cost_point *point = points; point < points + count; point++) {
        double value = point->at[axis];
        size_t i = 0;
        while (i < range.distinct && seen[i] != value)
            i++;
        if (i == range.distinct && i < COUNT_OF(seen))
            seen[range.distinct++] = value;
        if (value != range.least)
            range.next_least = fmin(range.next_least, fmax(value, range.least));
        if (value != range.most)
            range.next_most = fmax(range.next_most, fmin(value, range.most));
        range.least = fmin(range.least, value);
        range.most = fmax(range.most, value);
    }
    return range;
}

/* Leaves out the two terms that would otherwise stand in for others. */
static void find_scales(struct cost *cost, const struct cost_point *points, size_t count) {
    for (const struct cost_point *point = points; point < points + count; point++) {
        double counts[COST_TERMS];
        count_terms(cost, point->at, counts);
        for (size_t i = 0; i < COST_TERMS; i++)
            cost->scales[i] = hypot(cost->scales[i], counts[i] / point->seconds);
    }
    if (cost_range(points, count, COST_ROWS).distinct < 2)
        cost->scales[EPOCH] = 0;
    if (cost_range(points, count, COST_RANKS).distinct < 4)
        cost->scales[SHARED_BANDWIDTH] = 0;
}

static void scaled_terms(const struct cost *cost, const double at[COST_AXES], double seconds,
                         double row[COST_TERMS]) {
    count_terms(cost, at, row);
    for (size_t i = 0; i < COST_TERMS; i++)
        row[i] = cost->scales[i] > 0 ? row[i] / seconds / cost->scales[i] : 0;
}

/* Returns the squared relative error. */
static double fit_prices(struct cost *cost, const struct cost_point *points, size_t count) {
    struct normal_equations *equations = &cost->equations;
    equations->count = COST_TERMS;
    find_scales(cost, points, count);
    for (const struct cost_point *point = points; point < points + count; point++) {
        double row[COST_TERMS];
        scaled_terms(cost, point->at, point->seconds, row);
        for (size_t i = 0; i < COST_TERMS; i++) {
            equations->moments[i] += row[i];
            for (size_t j = 0; j < COST_TERMS; j++)
                equations->gram[i][j] += row[i] * row[j];
        }
    }
    nonnegative_solve(equations, cost->seconds_per);
    for (size_t i = 0; i < COST_TERMS; i++)
        cost->seconds_per[i] = cost->scales[i] > 0 ? cost->seconds_per[i] / cost->scales[i] : 0;
    double error = 0;
    for (const struct cost_point *point = points; point < points + count; point++)
        error += pow(cost_seconds(cost, point->at) / point->seconds - 1, 2);
    return error;
}

/* Midway between the points on either side of `size`. False if one side has too few. */
static bool place_knee(struct cost *cost, double size, const struct cost_point *points,
                       size_t count) {
    double below = 0, above = INFINITY;
    size_t large = 0;
    for (const struct cost_point *point = points; point < points + count; point++) {
        if (step_size(point->at) > size) {
            above = fmin(above, step_size(point->at));
            large++;
        } else {
            below = fmax(below, step_size(point->at));
        }
    }
    cost->knee_bounds[0] = below;
    cost->knee_bounds[1] = above;
    cost->knee = sqrt(below * above);
    return large >= LEAST_POINTS_BESIDE_KNEE && count - large >= LEAST_POINTS_BESIDE_KNEE;
}

static struct cost with_any_knee(struct cost best, double error, const struct cost_point *points,
                                 size_t count) {
    double least = (1 - LEAST_KNEE_GAIN) * error - 1e-9;
    for (double size = 0; count >= LEAST_POINTS_FOR_KNEE && isfinite(size);) {
        struct cost trial = {best.setting, .granule = best.granule};
        if (place_knee(&trial, size, points, count) &&
            (error = fit_prices(&trial, points, count)) < least) {
            best = trial;
            least = error;
        }
        size = fmax(trial.knee_bounds[1], 1.1 * size);
    }
    return best;
}

struct cost cost_fit(struct cost_setting setting, const struct cost_point *points, size_t count) {
    static const double granules[] = {32, 64, 128};
    struct cost best = {setting, .granule = 1};
    double best_error = fit_prices(&best, points, count);
    double needed = (1 - LEAST_GRANULE_GAIN) * best_error - 1e-9;
    bool can_tell = cost_range(points, count, COST_HIDDEN).distinct > 3;
    for (size_t i = 0; can_tell && i < COUNT_OF(granules); i++) {
        struct cost trial = {setting, .granule = granules[i]};
        double error = fit_prices(&trial, points, count);
        if (error < fmin(needed, best_error)) {
            best = trial;
            best_error = error;
        }
    }
    return with_any_knee(best, best_error, points, count);
}

double cost_seconds(const struct cost *cost, const double at[COST_AXES]) {
    double counts[COST_TERMS], seconds = 0;
    count_terms(cost, at, counts);
    for (size_t i = 0; i < COST_TERMS; i++)
        seconds += counts[i] * cost->seconds_per[i];
    return seconds;
}

bool cost_is_determined(const struct cost *cost, const double at[COST_AXES]) {
    double row[COST_TERMS];
    count_terms(cost, at, row);
    for (size_t i = 0; i < COST_TERMS; i++)
        if (row[i] > 0 && cost->scales[i] == 0 && i != EPOCH && i != SHARED_BANDWIDTH)
            return false;
    scaled_terms(cost, at, 1, row);
    return nonnegative_unseen_share(&cost->equations, row) <= MOST_UNSEEN_SHARE;
}
