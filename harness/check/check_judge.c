#include "analysis/statistics.h"
#include "base/memory.h"
#include "cell/precision.h"
#include "check/check.h"
#include "check/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FULL_BOUND 0.001
#define REDUCED_BOUND 0.04

/* For the single worst unit, in fp32 and fp64, where ReLU flips are rare. */
#define WORST_UNIT_BOUND 0.2

/* An update this much smaller than the typical unit's may honestly round away. */
#define NEGLIGIBLE 0.01

/* One of the four arrays, cut into units of `length` values that lie `value_step` apart. */
struct tensor {
    const char *name;
    size_t offset, units, unit_step, length, value_step;
};
enum { TENSORS = 4 };

struct tensor_errors {
    double median, worst;
    size_t worst_unit, stuck_count, stuck_unit;
};

static struct tensor tensor_of(const struct weights *weights, int index) {
    struct shape shape = weights->shape;
    const struct tensor tensors[TENSORS] = {
        {"W1", 0, shape.hidden, shape.inputs, shape.inputs, 1},
        {"b1", (size_t)(weights->b1 - weights->w1), shape.hidden, 1, 1, 1},
        {"W2", (size_t)(weights->w2 - weights->w1), shape.hidden, 1, shape.classes, shape.hidden},
        {"b2", (size_t)(weights->b2 - weights->w1), 1, 0, shape.classes, 1},
    };
    return tensors[index];
}

static double unit_distance(const struct tensor *tensor, size_t unit, const struct weights *a,
                            const struct weights *b) {
    double squares = 0;
    size_t at = tensor->offset + unit * tensor->unit_step;
    for (size_t i = 0; i < tensor->length; i++, at += tensor->value_step)
        squares += (a->w1[at] - b->w1[at]) * (a->w1[at] - b->w1[at]);
    return sqrt(squares);
}

static struct tensor_errors compare_tensor(const struct check *check, const struct tensor *tensor,
                                           const struct weights *got) {
    double *updates = memory_zeroed(2 * tensor->units, sizeof *updates);
    double *relative = updates + tensor->units;
    size_t moved = 0;
    for (size_t unit = 0; unit < tensor->units; unit++) {
        double update = unit_distance(tensor, unit, &check->expected, &check->start);
        if (update > 0) {
            updates[moved] = update;
            relative[moved++] = unit_distance(tensor, unit, got, &check->expected) / update;
        }
    }
    struct tensor_errors errors = {.median = moved ? statistics_median(relative, moved) : 0};
    double typical = statistics_median(updates, moved);
    free(updates);

    for (size_t unit = 0; moved && unit < tensor->units; unit++) {
        double update = unit_distance(tensor, unit, &check->expected, &check->start);
        double error = unit_distance(tensor, unit, got, &check->expected) / fmax(update, typical);
        if (error > errors.worst) {
            errors.worst = error;
            errors.worst_unit = unit;
        }
        if (update > NEGLIGIBLE * typical && unit_distance(tensor, unit, got, &check->start) == 0 &&
            units_must_move(&check->workload, &check->start, unit, check->order,
                            (size_t)check->calls * check->count, 1)) {
            errors.stuck_count++;
            errors.stuck_unit = unit;
        }
    }
    return errors;
}

double check_error(const struct check *check, const struct weights *got) {
    if (!weights_are_finite(got) || !weights_are_finite(&check->expected))
        return INFINITY;
    double error = 0;
    for (int index = 0; index < TENSORS; index++) {
        struct tensor tensor = tensor_of(got, index);
        error = fmax(error, compare_tensor(check, &tensor, got).median);
    }
    return error;
}

/* Keeps the first reason, unless a conclusive one follows. */
static void judge_tensor(struct check_outcome *outcome, const struct tensor *tensor,
                         const struct tensor_errors *errors, bool reduced) {
    char *reason = outcome->reason;
    size_t room = sizeof outcome->reason;
    outcome->error = fmax(outcome->error, errors->median);
    /* A bias is a single sum of rounded terms, and now and then those cancel exactly. */
    bool may_be_chance = tensor->length == 1 && errors->stuck_count == 1;
    if (errors->stuck_count > 0 && (may_be_chance ? !*reason : !outcome->conclusive)) {
        outcome->conclusive = !may_be_chance;
        if (errors->stuck_count == tensor->units)
            snprintf(reason, room, "%s was never updated", tensor->name);
        else
            snprintf(reason, room,
                     "%s was never updated for %zu of %zu hidden units, such as unit %zu",
                     tensor->name, errors->stuck_count, tensor->units, errors->stuck_unit);
    } else if (!*reason && !(errors->median <= outcome->bound)) {
        snprintf(reason, room, "the update of %s differs from the reference's by %.3g (bound %.3g)",
                 tensor->name, errors->median, outcome->bound);
    } else if (!*reason && !reduced && !(errors->worst <= WORST_UNIT_BOUND)) {
        snprintf(reason, room,
                 "the update of %s for hidden unit %zu differs from the reference's by %.3g "
                 "(bound %.3g)",
                 tensor->name, errors->worst_unit, errors->worst, WORST_UNIT_BOUND);
    }
}

struct check_outcome check_judge(const struct check *check, const struct weights *got,
                                 uint32_t precision) {
    bool reduced = precision_is_reduced(precision);
    struct check_outcome outcome = {.bound = reduced ? REDUCED_BOUND : FULL_BOUND};
    if (reduced && !check_is_sharp(check))
        outcome.bound = fmax(outcome.bound, 3 * check->rounded_error);
    if (!weights_are_finite(got)) {
        outcome.error = INFINITY;
        outcome.conclusive = true;
        snprintf(outcome.reason, sizeof outcome.reason,
                 "a weight is not finite (NaN or infinity), or get_weights left it unwritten");
        return outcome;
    }
    for (int index = 0; index < TENSORS; index++) {
        struct tensor tensor = tensor_of(got, index);
        struct tensor_errors errors = compare_tensor(check, &tensor, got);
        judge_tensor(&outcome, &tensor, &errors, reduced);
    }
    outcome.passed = !*outcome.reason;
    return outcome;
}
