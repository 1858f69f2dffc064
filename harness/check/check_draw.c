#include "base/interrupt.h"
#include "base/memory.h"
#include "check/check.h"
#include "workload/network.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_STALE_ERROR 0.08
#define MOST_ROUNDED_ERROR 0.015

/* Unlike the workload's zeros, these show whether a variant uses the biases that it is given. */
#define BIAS_LIMIT 0.05

/* Redraws stop after this many, or sooner once they have cost this many multiply-adds. */
enum { MOST_ATTEMPTS = 32, LEAST_ATTEMPTS = 2 };
#define MOST_COST 4e10

enum { LEAST_CALLS = 2, FULL_BATCHES = 2, LEAST_STEPS = 4 };

/* Two calls in different orders, each of two full batches and a short one; or whole epochs, if the
 * data has too few rows for that. */
static void choose_counts(struct check *check) {
    uint32_t batch = check->workload.batch, rows = check->workload.train_samples;
    check->count = MIN(FULL_BATCHES * batch + (batch + 1) / 2, rows);
    check->calls = check->count > batch ? LEAST_CALLS : LEAST_STEPS;
}

static void run_reference(const struct check *check, struct network_flaws flaws,
                          struct weights *end) {
    struct network *network = network_create(&check->start, check->workload.batch, flaws);
    for (size_t call = 0; call < check->calls; call++)
        network_train(network, &check->workload.dataset->train, check->order + call * check->count,
                      check->count, check->rate);
    network_get_weights(network, end);
    network_free(network);
}

static double error_with(const struct check *check, struct network_flaws flaws) {
    struct weights flawed = weights_create(check->start.shape);
    run_reference(check, flaws, &flawed);
    double error = check_error(check, &flawed, CHECK_ALL_TENSORS);
    weights_free(&flawed);
    return error;
}

void check_complete(struct check *check) {
    check->expected = weights_create(check->start.shape);
    run_reference(check, (struct network_flaws){0}, &check->expected);
    check->fp32_error = error_with(check, (struct network_flaws){.operand_bits = 24});
    check->bf16_error = error_with(check, (struct network_flaws){.operand_bits = 8});
    /* Rounding may undo the one flipped ReLU that makes stale weights show. */
    check->stale_error = fmin(error_with(check, (struct network_flaws){0, true}),
                              error_with(check, (struct network_flaws){8, true}));
}

/* New weights as well as new rows, so that attempts differ even when every row is needed. */
static void draw_inputs(struct check *check, struct random *random) {
    struct weights *start = &check->start;
    weights_draw(start, random);
    for (size_t h = 0; h < start->shape.hidden; h++)
        start->b1[h] = (float)(BIAS_LIMIT * random_signed(random));
    for (size_t c = 0; c < start->shape.classes; c++)
        start->b2[c] = (float)(BIAS_LIMIT * random_signed(random));
    check->orders = *random;
    uint32_t *shuffled = memory_zeroed(check->workload.train_samples, sizeof *shuffled);
    for (size_t call = 0; call < check->calls; call++) {
        random_order(random, shuffled, check->workload.train_samples);
        memcpy(check->order + call * check->count, shuffled, check->count * sizeof *shuffled);
    }
    free(shuffled);
}

static struct check draw_steps(const struct workload *workload, double rate,
                               struct random *random) {
    struct check check = {
        .workload = *workload, .rate = rate, .start = weights_create(workload->shape)};
    choose_counts(&check);
    check.order = memory_zeroed((size_t)check.calls * check.count, sizeof *check.order);
    draw_inputs(&check, random);
    return check;
}

static struct check attempt(const struct workload *workload, double rate, struct random *random) {
    struct check check = draw_steps(workload, rate, random);
    check_complete(&check);
    return check;
}

void check_draw_for_model(struct check *check, const struct check *base, size_t model,
                          unsigned draw) {
    struct random random = {base->orders.state ^ ((uint64_t)model << 8 | (draw + 1))};
    random.state = random_next(&random);
    double share = model == 0 ? 1 : 0.85 - 0.15 * (double)(model % 3);
    *check = draw_steps(&base->workload, share * base->rate, &random);
}

/* At least 1 if both conditions hold. A draw that moves no hidden unit, as when the only one is
 * switched off, would test b2 alone. */
static double merit(const struct check *check) {
    size_t bytes = check->start.shape.hidden * sizeof(double);
    double merit = fmin(check->stale_error / LEAST_STALE_ERROR,
                        MOST_ROUNDED_ERROR / fmax(check->bf16_error, 1e-9));
    return memcmp(check->start.b1, check->expected.b1, bytes) != 0 && isfinite(merit) ? merit : 0;
}

bool check_is_sharp(const struct check *check) {
    return merit(check) >= 1;
}

/* The first rate suits MNIST. Smaller images need more for stale weights to show, and larger ones
 * less for rounding to stay small. */
static double next_rate(const struct check *last) {
    if (merit(last) == 0)
        return last->rate;
    if (last->stale_error < LEAST_STALE_ERROR)
        return last->rate * (last->stale_error < LEAST_STALE_ERROR / 2 ? 2 : 1.25);
    return last->stale_error > 2 * LEAST_STALE_ERROR ? last->rate * 0.7 : last->rate;
}

void check_draw(struct check *check, const struct workload *workload, unsigned draw) {
    /* Seeds are below 2^53, so this is never the state that a workload starts from. */
    struct random random = {workload->seed | (uint64_t)(draw + 1) << 56};
    *check = attempt(workload, fmin(0.5, 0.02 * sqrt(workload->batch)), &random);
    double cost = workload_cost(workload, 5.0 * check->calls * check->count);
    int attempts = (int)fmin(MOST_ATTEMPTS, fmax(LEAST_ATTEMPTS, MOST_COST / cost));
    double rate = next_rate(check);
    for (int made = 1; made < attempts && !check_is_sharp(check) && !interrupt_signal(); made++) {
        struct check other = attempt(workload, rate, &random);
        rate = next_rate(&other);
        if (merit(&other) > merit(check)) {
            check_free(check);
            *check = other;
        } else {
            check_free(&other);
        }
    }
}

void check_free(struct check *check) {
    free(check->order);
    weights_free(&check->start);
    weights_free(&check->expected);
    *check = (struct check){0};
}
