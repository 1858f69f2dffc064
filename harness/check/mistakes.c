#include "check/mistakes.h"

#include "base/array.h"
#include "base/intern.h"
#include "cell/precision.h"

#include <math.h>
#include <mlpbench/variant.h>

enum { W1_AND_B1 = 3 };

/* How closely a factor must match one that has a meaning. */
#define NEAR 0.02

static double change(const struct wrong_step *wrong, const struct weights *end, size_t i) {
    return end->w1[i] - wrong->step->start.w1[i];
}

const char *mistakes_worst_value(const struct wrong_step *wrong) {
    const struct weights *got = wrong->got, *expected = &wrong->step->expected;
    const double *starts[] = {got->w1, got->b1, got->w2, got->b2, got->w1 + got->count};
    size_t widths[] = {got->shape.inputs, 0, got->shape.hidden, 0};
    int index = g_bit_nth_lsf(wrong->checked.differing, -1);
    if (index < 0)
        return wrong->checked.reason;
    size_t first = (size_t)(starts[index] - got->w1), worst = first;
    for (size_t i = first; got->w1 + i < starts[index + 1]; i++)
        if (fabs(got->w1[i] - expected->w1[i]) > fabs(got->w1[worst] - expected->w1[worst]))
            worst = i;
    size_t at = worst - first, width = widths[index];
    int digits = (int)fmin(17, fmax(3, 2 - log10(wrong->checked.error)));
    return intern_format(
        "%s%s should change by %.*g, and changes by %.*g.", check_name_tensors(1U << index),
        width ? intern_format("[%zu][%zu]", at / width, at % width) : intern_format("[%zu]", at),
        digits, change(wrong, expected, worst), digits, change(wrong, got, worst));
}

/* Whether the tensors that differ have the update from `from` to `to`, which it releases. */
static bool is_explained(const struct wrong_step *wrong, const struct weights *from,
                         struct weights to) {
    struct check mistaken = *wrong->step;
    weights_add(&to, from, -1);
    weights_add(&to, &mistaken.start, 1);
    mistaken.expected = to;
    double error = check_error(&mistaken, wrong->got, wrong->checked.differing);
    bool has_moved = weights_distance(&to, &mistaken.start) > 0;
    weights_free(&to);
    return has_moved && error <= wrong->checked.bound;
}

/* Where the reference goes from other weights, or on other rows. */
static struct weights step_with(const struct wrong_step *wrong, const struct weights *start,
                                uint32_t *order) {
    struct check other = *wrong->step;
    other.start = *start;
    other.order = order;
    check_complete(&other);
    return other.expected;
}

static bool ignores_order(const struct wrong_step *wrong) {
    const struct check *step = wrong->step;
    g_autofree uint32_t *order = memory_zeroed(step->count, sizeof *order);
    for (uint32_t i = 0; i < step->count; i++)
        order[i] = wrong->first_row + i;
    return is_explained(wrong, &step->start, step_with(wrong, &step->start, order));
}

/* Smaller inputs act as a smaller W1 would, and shrink W1's update. */
static bool divides_by_256(const struct wrong_step *wrong) {
    AUTO(weights_free) struct weights start = weights_clone(&wrong->step->start);
    for (double *value = start.w1; value < start.b1; value++)
        *value *= 255.0 / 256;
    struct weights end = step_with(wrong, &start, wrong->step->order);
    for (size_t i = 0; start.w1 + i < start.b1; i++)
        end.w1[i] -= (end.w1[i] - start.w1[i]) / 256;
    return is_explained(wrong, &start, end);
}

static bool keeps_gradient(const struct wrong_step *wrong) {
    return wrong->earlier &&
           is_explained(wrong, wrong->earlier, weights_clone(&wrong->step->expected));
}

static bool is_stale(const struct wrong_step *wrong) {
    return wrong->earlier && is_explained(wrong, wrong->earlier,
                                          step_with(wrong, wrong->earlier, wrong->step->order));
}

static const char *explain_factor(const struct wrong_step *wrong) {
    const struct check *step = wrong->step;
    double factor = check_factor(step, wrong->got, wrong->checked.differing);
    double rows = step->count, batch = step->workload.batch;
    if (weights_distance(wrong->got, &step->start) == 0 && wrong->is_last)
        return "No weight moves in it, as if the last batch of a call were dropped.";
    struct weights scaled = weights_clone(&step->start);
    weights_add(&scaled, &step->expected, factor);
    weights_add(&scaled, &step->start, -factor);
    if (!is_explained(wrong, &step->start, scaled))
        return NULL;
    if (rows > 1 && fabs(factor / rows - 1) < NEAR)
        return intern_format("The update is %.0f times too large, which is the batch size: divide "
                             "the gradient by it.",
                             rows);
    if (rows > 1 && fabs(factor * rows - 1) < NEAR)
        return intern_format("The update is %.0f times too small, which is the batch size: divide "
                             "by it only once.",
                             rows);
    if (rows < batch && fabs(factor * batch / rows - 1) < NEAR)
        return intern_format("The update is %.3g times the right one, which is %.0f/%.0f: divide "
                             "the short batch by its own size, not by the full one.",
                             factor, rows, batch);
    return intern_format("The update is %.4g times the right one throughout.", factor);
}

static bool moves_idle_units(const struct wrong_step *wrong) {
    const struct weights *expected = &wrong->step->expected;
    for (size_t i = 0; expected->w1 + i < expected->w2; i++)
        if (change(wrong, expected, i) == 0 && change(wrong, wrong->got, i) != 0)
            return true;
    return false;
}

const char *mistakes_likely_cause(const struct wrong_step *wrong) {
    static const struct {
        bool (*fits)(const struct wrong_step *wrong);
        const char *cause;
    } known[] = {
        {ignores_order, "It trains on the rows as they are stored, and ignores `order`."},
        {divides_by_256, "Its inputs are 255/256 times the right ones: it divides a pixel by 256."},
        {keeps_gradient, "It adds the last step's gradient again: zero it before each step."},
        {is_stale, "It takes the gradient at stale weights, those of the step before."},
    };
    if (!wrong->checked.differing)
        return NULL;
    FOR_EACH (mistake, known, COUNT_OF(known))
        if (mistake->fits(wrong))
            return mistake->cause;
    const char *cause = explain_factor(wrong);
    uint32_t seen = wrong->checked.seen_precision;
    if (cause || seen)
        return cause ? cause
                     : intern_format("That is no more than the rounding error of %s: see that no "
                                     "operand is less precise than the precision says.",
                                     seen == MLPBENCH_FP16 ? "fp16 or tf32" : precision_name(seen));
    if (wrong->checked.differing != W1_AND_B1)
        return NULL;
    return moves_idle_units(wrong)
               ? "W2 and b2 are right, but units that are switched off move: ReLU's derivative "
                 "must be 0 for them."
               : "W2 and b2 are right, so look at the backward pass through W2: it is "
                 "[classes][hidden], not transposed, and must not be updated first.";
}
