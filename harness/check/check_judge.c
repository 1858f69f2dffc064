#include "analysis/statistics.h"
#include "base/intern.h"
#include "base/memory.h"
#include "cell/precision.h"
#include "check/check.h"
#include "check/units.h"

#include <math.h>
#include <mlpbench/variant.h>
#include <stdio.h>
#include <stdlib.h>

/* fp32's bound is this many times the error of the reference that is rounded to it, and a little
 * more for the rounding of sums, which that one lacks. */
#define FP32_MARGIN 5
#define FP32_SUMS 1.5e-5

/* fp64 has 29 bits more, of which its sums may lose 9. */
#define FP64_SHARE 0x1p-20

#define SLIGHT_ERROR 0.001

/* For the formats of 11 bits and of 8 alike, since flipped ReLUs make their errors overlap. */
#define REDUCED_BOUND 0.04

/* For the single worst unit, in fp32 and fp64, where ReLU flips are rare. */
#define WORST_UNIT_BOUND 0.2

/* An update this much smaller than the typical unit's may honestly round away. */
#define NEGLIGIBLE 0.01

/* One of the four arrays, cut into units of `length` values that lie `value_step` apart. */
struct tensor {
    size_t offset, units, unit_step, length, value_step;
};

struct tensor_errors {
    double median, worst;
    size_t worst_unit, stuck_count, stuck_unit;
};

static struct tensor tensor_of(const struct weights *weights, int index) {
    struct shape shape = weights->shape;
    const struct tensor tensors[CHECK_TENSORS] = {
        {0, shape.hidden, shape.inputs, shape.inputs, 1},
        {(size_t)(weights->b1 - weights->w1), shape.hidden, 1, 1, 1},
        {(size_t)(weights->w2 - weights->w1), shape.hidden, 1, shape.classes, shape.hidden},
        {(size_t)(weights->b2 - weights->w1), 1, 0, shape.classes, 1},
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

const char *check_name_tensors(unsigned tensors) {
    static const char *const names[CHECK_TENSORS] = {"W1", "b1", "W2", "b2"};
    const char *list = "";
    for (int index = 0; index < CHECK_TENSORS; index++)
        if (tensors >> index & 1)
            list = intern_join(list, tensors >> (index + 1) ? ", " : " and ", names[index]);
    return list;
}

double check_error(const struct check *check, const struct weights *got, unsigned tensors) {
    if (!weights_are_finite(got) || !weights_are_finite(&check->expected))
        return INFINITY;
    double error = 0;
    for (int index = 0; index < CHECK_TENSORS; index++) {
        struct tensor tensor = tensor_of(got, index);
        if (tensors >> index & 1)
            error = fmax(error, compare_tensor(check, &tensor, got).median);
    }
    return error;
}

double check_factor(const struct check *check, const struct weights *got, unsigned tensors) {
    double along = 0, squares = 0;
    for (int index = 0; index < CHECK_TENSORS; index++) {
        struct tensor tensor = tensor_of(got, index);
        size_t count = tensors >> index & 1 ? tensor.units * tensor.length : 0;
        for (size_t i = tensor.offset; i < tensor.offset + count; i++) {
            double expected = check->expected.w1[i] - check->start.w1[i];
            along += expected * (got->w1[i] - check->start.w1[i]);
            squares += expected * expected;
        }
    }
    return along / squares;
}

static double bound_for(const struct check *check, uint32_t precision) {
    if (precision_is_reduced(precision))
        return fmax(REDUCED_BOUND, check_is_sharp(check) ? 0 : 3 * check->bf16_error);
    return (FP32_MARGIN * check->fp32_error + FP32_SUMS) *
           (precision == MLPBENCH_FP64 ? FP64_SHARE : 1);
}

static uint32_t precision_seen(const struct check *check, double error, uint32_t declared) {
    uint32_t of_11_bits = declared == MLPBENCH_TF32 ? MLPBENCH_TF32 : MLPBENCH_FP16;
    return error <= bound_for(check, MLPBENCH_FP64)   ? MLPBENCH_FP64
           : error <= bound_for(check, MLPBENCH_FP32) ? MLPBENCH_FP32
           : error <= check->bf16_error / 3           ? of_11_bits
           : error <= bound_for(check, MLPBENCH_BF16) ? MLPBENCH_BF16
                                                      : 0;
}

/* Keeps the first reason, unless a conclusive one follows. */
static void judge_units(struct check_outcome *outcome, int index, const struct tensor *tensor,
                        const struct tensor_errors *errors, bool reduced) {
    const char *name = check_name_tensors(1U << index);
    char *reason = outcome->reason;
    size_t room = sizeof outcome->reason;
    bool has_wild_unit = !reduced && !(errors->worst <= WORST_UNIT_BOUND);
    if (errors->stuck_count > 0 || has_wild_unit || !(errors->median <= outcome->bound))
        outcome->differing |= 1U << index;
    /* A bias is a single sum of rounded terms, and now and then those cancel exactly. */
    bool may_be_chance = tensor->length == 1 && errors->stuck_count == 1;
    if (errors->stuck_count > 0 && (may_be_chance ? !*reason : !outcome->conclusive)) {
        outcome->conclusive = !may_be_chance;
        if (errors->stuck_count == tensor->units)
            snprintf(reason, room, "%s was never updated", name);
        else
            snprintf(reason, room,
                     "%s was never updated for %zu of %zu hidden units, such as unit %zu", name,
                     errors->stuck_count, tensor->units, errors->stuck_unit);
    } else if (!*reason && has_wild_unit) {
        snprintf(reason, room,
                 "the update of %s for hidden unit %zu differs from the reference's by %.3g "
                 "(bound %.3g)",
                 name, errors->worst_unit, errors->worst, WORST_UNIT_BOUND);
    }
}

static void explain_error(struct check_outcome *outcome, uint32_t precision) {
    uint32_t seen = outcome->seen_precision;
    const char *likeness =
        seen ? intern_format("; that is the rounding error of %s, and its precision is %s",
                             seen == MLPBENCH_FP16 ? "fp16 or tf32" : precision_name(seen),
                             precision_name(precision))
             : "";
    snprintf(outcome->reason, sizeof outcome->reason,
             "the update of %s differs from the reference's by %.3g (bound %.3g)%s",
             check_name_tensors(outcome->differing), outcome->error, outcome->bound, likeness);
}

struct check_outcome check_judge(const struct check *check, const struct weights *got,
                                 uint32_t precision) {
    struct check_outcome outcome = {.bound = bound_for(check, precision)};
    if (!weights_are_finite(got)) {
        outcome.error = INFINITY;
        outcome.conclusive = true;
        snprintf(outcome.reason, sizeof outcome.reason,
                 "a weight is not finite (NaN or infinity), or get_weights left it unwritten");
        return outcome;
    }
    for (int index = 0; index < CHECK_TENSORS; index++) {
        struct tensor tensor = tensor_of(got, index);
        struct tensor_errors errors = compare_tensor(check, &tensor, got);
        outcome.error = fmax(outcome.error, errors.median);
        judge_units(&outcome, index, &tensor, &errors, precision_is_reduced(precision));
    }
    outcome.seen_precision = precision_seen(check, outcome.error, precision);
    outcome.shrinkage = 1 - check_factor(check, got, CHECK_ALL_TENSORS);
    outcome.is_slight = !*outcome.reason && outcome.error <= SLIGHT_ERROR;
    if (!outcome.conclusive && outcome.error > outcome.bound)
        explain_error(&outcome, precision);
    outcome.passed = !*outcome.reason;
    return outcome;
}
