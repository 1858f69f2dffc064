#include "analysis/model.h"

#include "base/memory.h"
#include "base/text.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

/* With more points than this, a tenth of them are held out at a time. */
enum { MOST_LEFT_OUT_SINGLY = 40, FOLDS = 10 };

#define MOST_ERROR 0.5
#define LEAST_DEVIATION 0.005
#define UNTESTED_DRIFT 0.15

/* Time is proportional to the length of training, so that can go far, and from a single value. */
static const struct {
    double furthest, least_drift;
    bool is_proportional;
} axes[COST_AXES] = {
    [COST_BATCH] = {8, 0.03, false},   [COST_HIDDEN] = {8, 0.03, false},
    [COST_ROWS] = {1000, 0.02, true},  [COST_EPOCHS] = {INFINITY, 0.01, true},
    [COST_THREADS] = {4, 0.05, false}, [COST_RANKS] = {4, 0.05, false},
};

void model_fit(struct model_fit *made, struct cost_setting setting, const struct cost_point *points,
               size_t count) {
    made->cost = cost_fit(setting, points, count);
    correction_fit(&made->correction, &made->cost, points, count);
}

double model_fit_seconds(const struct model_fit *by, const double at[COST_AXES]) {
    return cost_seconds(&by->cost, at) * correction_factor(&by->correction, at);
}

/* Every choice is made again, so that none has seen the points that it is then tried on. */
static void fit_without(struct model_fit *made, const struct model *model, const bool *is_held) {
    struct cost_point *kept = memory_zeroed(model->count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < model->count; i++)
        if (!is_held[i])
            kept[count++] = model->points[i];
    model_fit(made, model->fit.cost.setting, kept, count);
    free(kept);
}

/* Scattered, so that no fold is one row of a grid. */
static size_t fold_of(size_t index, size_t count) {
    return count <= MOST_LEFT_OUT_SINGLY ? index
                                         : (size_t)(FOLDS * fmod((double)index * 0.6180339887, 1));
}

static void cross_validate(struct model *model, bool *is_held) {
    size_t count = model->count, folds = count <= MOST_LEFT_OUT_SINGLY ? count : FOLDS;
    double squares = 0;
    model->cost_error = model->error = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        struct model_fit without;
        for (size_t i = 0; i < count; i++)
            is_held[i] = fold_of(i, count) == fold;
        fit_without(&without, model, is_held);
        for (size_t i = 0; i < count; i++) {
            const struct cost_point *point = &model->points[i];
            if (!is_held[i])
                continue;
            model->held_out_s[i] = model_fit_seconds(&without, point->at);
            model->error += fabs(model->held_out_s[i] / point->seconds - 1) / (double)count;
            model->cost_error +=
                fabs(cost_seconds(&without.cost, point->at) / point->seconds - 1) / (double)count;
            squares += pow(log(model->held_out_s[i] / point->seconds), 2);
        }
    }
    model->deviation = fmax(LEAST_DEVIATION, sqrt(squares / (double)count));
}

struct misses {
    double mean, squares; /* the relative error, and the mean square of the logarithm's */
};

/* Predicts the points at one end of an axis from all the others. */
static struct misses hold_out_end(const struct model *model, enum cost_axis axis, double end,
                                  bool *is_held) {
    struct model_fit without;
    struct misses sums = {0, 0};
    double held = 0;
    for (size_t i = 0; i < model->count; i++)
        is_held[i] = model->points[i].at[axis] == end;
    fit_without(&without, model, is_held);
    for (size_t i = 0; i < model->count; i++) {
        if (!is_held[i])
            continue;
        double ratio = model_fit_seconds(&without, model->points[i].at) / model->points[i].seconds;
        sums.mean += fabs(ratio - 1);
        sums.squares += pow(log(ratio), 2);
        held++;
    }
    return (struct misses){sums.mean / held, sums.squares / held};
}

/* Tries the last step that was measured, to learn how far to trust one more. */
static void try_end(struct model *model, enum cost_axis axis, bool upwards, bool *is_held) {
    const struct cost_range *range = &model->ranges[axis];
    double *drift = &model->drift[axis][upwards];
    if (range->distinct < 3) {
        *drift = axes[axis].is_proportional ? axes[axis].least_drift : UNTESTED_DRIFT;
        return;
    }
    double end = upwards ? range->most : range->least;
    double doublings = fabs(log2(end / (upwards ? range->next_most : range->next_least)));
    struct misses misses = hold_out_end(model, axis, end, is_held);
    double excess = sqrt(fmax(0, misses.squares - model->deviation * model->deviation));
    *drift = fmax(axes[axis].least_drift, excess / fmax(doublings, 0.5));
    if (axis == COST_RANKS && upwards)
        model->most_ranks_error = misses.mean;
}

struct model *model_create(struct cost_setting setting, const struct cost_point *points,
                           size_t count) {
    struct model *model = memory_zeroed(1, sizeof *model);
    bool *is_held = memory_zeroed(count, sizeof *is_held);
    model->points = points;
    model->count = count;
    model->held_out_s = memory_zeroed(count, sizeof *model->held_out_s);
    model->cost_error = model->error = model->most_ranks_error = NAN;
    if (count >= MODEL_LEAST_POINTS) {
        model_fit(&model->fit, setting, points, count);
        cross_validate(model, is_held);
        for (enum cost_axis axis = 0; axis < COST_AXES; axis++) {
            model->ranges[axis] = cost_range(points, count, axis);
            try_end(model, axis, false, is_held);
            try_end(model, axis, true, is_held);
        }
    }
    free(is_held);
    return model;
}

void model_free(struct model *model) {
    if (model)
        free(model->held_out_s);
    free(model);
}

/* How many times further out than the points it is: 1 among them. */
static double distance_of(const struct cost_range *range, double value) {
    return fmax(1, fmax(value / range->most, range->least / value));
}

static bool check_axis(const struct model *model, enum cost_axis axis, double value,
                       struct error *error) {
    const struct cost_range *range = &model->ranges[axis];
    const char *name = cost_axis_names[axis];
    if (range->distinct == 1 && value != range->most && !axes[axis].is_proportional)
        return error_set(error, "every measured cell has %s=%.0f; measure other values", name,
                         range->most);
    return distance_of(range, value) <= axes[axis].furthest ||
           error_set(error, "%s is over %g times outside the measured %.0f to %.0f", name,
                     axes[axis].furthest, range->least, range->most);
}

static bool check_support(const struct model *model, const double at[COST_AXES],
                          struct error *error) {
    if (model->count < MODEL_LEAST_POINTS)
        return error_set(error, "only %zu cell%s of this kind ran, and a model takes %d sizes",
                         model->count, text_plural(model->count), MODEL_LEAST_POINTS);
    if (!(model->error <= MOST_ERROR))
        return error_set(error,
                         "the model misses held-out cells by %.0f%%; measure more, or with "
                         "less noise",
                         100 * model->error);
    for (enum cost_axis axis = 0; axis < COST_AXES; axis++)
        if (!check_axis(model, axis, at[axis], error))
            return false;
    if (cost_is_determined(&model->fit.cost, at))
        return true;
    double cores = model->fit.cost.setting.cores;
    if (at[COST_THREADS] * at[COST_RANKS] > cores)
        return error_set(error, "it has more threads in all than the machine's %.0f cores", cores);
    return error_set(error,
                     "the measured cells cannot tell its costs apart; measure one nearer to it");
}

/* Between the two sizes that bracket a knee, it may be on either side. */
static void widen_for_knee(struct prediction *prediction, const struct cost *cost,
                           const double at[COST_AXES]) {
    struct cost early = *cost, late = *cost;
    early.knee = cost->knee_bounds[0];
    late.knee = nextafter(cost->knee_bounds[1], 0);
    prediction->low *= cost_seconds(&late, at) / cost_seconds(cost, at);
    prediction->high *= cost_seconds(&early, at) / cost_seconds(cost, at);
}

/* What a system calls cores may be hardware threads, two to a core, and a virtual machine hides
 * that. So beyond half of them, any that no point has used may only slow the others down. */
static void widen_for_shared_cores(struct prediction *prediction, const struct model *model,
                                   const double at[COST_AXES]) {
    double cores = model->fit.cost.setting.cores, proven = cores / 2;
    for (const struct cost_point *each = model->points; each < model->points + model->count; each++)
        proven = fmax(proven, each->at[COST_THREADS] * each->at[COST_RANKS]);
    double used = fmin(at[COST_THREADS] * at[COST_RANKS], cores);
    prediction->may_share_cores = used > proven;
    prediction->high *= fmax(1, used / proven);
}

bool model_predict(const struct model *model, const double at[COST_AXES],
                   struct prediction *prediction, struct error *error) {
    if (!check_support(model, at, error))
        return false;
    double variance = model->deviation * model->deviation;
    for (enum cost_axis axis = 0; axis < COST_AXES; axis++) {
        double doublings = log2(distance_of(&model->ranges[axis], at[axis]));
        prediction->beyond[axis] = doublings > 0;
        variance += pow(doublings * model->drift[axis][at[axis] > model->ranges[axis].most], 2);
    }
    double width = exp(gsl_cdf_tdist_Pinv(0.975, (double)model->count - 1) * sqrt(variance));
    prediction->seconds = model_fit_seconds(&model->fit, at);
    prediction->low = prediction->seconds / width;
    prediction->high = prediction->seconds * width;
    widen_for_knee(prediction, &model->fit.cost, at);
    widen_for_shared_cores(prediction, model, at);
    return true;
}
