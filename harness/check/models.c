#include "check/models.h"

#include "base/array.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "check/reference_store.h"
#include "check/units.h"

#include <math.h>

enum { SKETCH_VALUES = 256 };

struct task {
    const struct models_wave *wave;
    struct models *models;
    const struct check *base;
    unsigned draw;
    uint32_t precision;
    struct check_outcome *outcomes;
};

static void for_each_model(struct task task, void (*work)(void *task, size_t slot)) {
    size_t threads = reference_store_room(&(struct reference){.workload = *task.wave->workload});
    parallel_for(task.wave->count, threads, work, &task);
}

static struct weights weights_in(const struct models_wave *wave, size_t slot) {
    struct shape shape = wave->workload->shape;
    return weights_view(shape, wave->arrays.weights + slot * weights_count(shape));
}

const char *models_name(const struct workload *workload, size_t model) {
    return intern_format("the model with seed %ju and learning_rate %g",
                         (uintmax_t)workload->models[model].seed,
                         workload->models[model].learning_rate);
}

static void draw_check(void *user, size_t slot) {
    const struct task *task = user;
    struct check check;
    struct weights shared = weights_in(task->wave, slot);
    check_draw_for_model(&check, task->base, task->wave->first + slot, task->draw);
    weights_copy(&shared, &check.start);
    task->wave->arrays.rates[slot] = check.rate;
    task->wave->arrays.orders[slot] = check.orders;
    check_free(&check);
}

void models_draw_checks(const struct models_wave *wave, const struct check *base, unsigned draw) {
    for_each_model((struct task){wave, .base = base, .draw = draw}, draw_check);
}

/* The check is drawn again, which is cheaper than keeping every model's. */
static void judge_check(void *user, size_t slot) {
    const struct task *task = user;
    if (task->outcomes[slot].passed || interrupt_signal())
        return;
    struct check check;
    struct weights got = weights_in(task->wave, slot);
    check_draw_for_model(&check, task->base, task->wave->first + slot, task->draw);
    check_complete(&check);
    task->outcomes[slot] = check_judge(&check, &got, task->precision);
    check_free(&check);
}

struct check_outcome *models_judge_checks(const struct models_wave *wave, const struct check *base,
                                          unsigned draw, uint32_t precision,
                                          struct check_outcome *outcomes) {
    for_each_model((struct task){wave, NULL, base, draw, precision, outcomes}, judge_check);
    for (size_t slot = 0; slot < wave->count; slot++)
        if (!outcomes[slot].passed)
            return &outcomes[slot];
    return NULL;
}

/* Evenly spread over W1, since one unit may have moved far. */
static void sketch(const struct weights *weights, float *values) {
    size_t count = weights->shape.hidden * weights->shape.inputs;
    for (size_t i = 0; i < SKETCH_VALUES; i++)
        values[i] = (float)weights->w1[i * (count - 1) / (SKETCH_VALUES - 1)];
}

static void sketch_start(void *user, size_t model) {
    const struct task *task = user;
    struct workload own = workload_of_model(task->wave->workload, model);
    AUTO(weights_free) struct weights start = weights_create(own.shape);
    workload_start(&own, &start);
    sketch(&start, task->models->sketches + model * SKETCH_VALUES);
}

struct models models_create(const struct workload *workload) {
    size_t count = workload->model_count;
    struct models models = {.reviews = memory_zeroed(count, sizeof *models.reviews),
                            .sketches = memory_zeroed(count, SKETCH_VALUES * sizeof(float))};
    for_each_model(
        (struct task){&(struct models_wave){workload, .count = count}, .models = &models},
        sketch_start);
    return models;
}

static void pick_free(struct pick *pick) {
    weights_free(&pick->weights);
    training_free(&pick->training);
}

void models_free(struct models *models) {
    FOR_EACH (pick, models->picks, PICK_KINDS)
        pick_free(pick);
    free(models->reviews);
    free(models->sketches);
    *models = (struct models){0};
}

static void start_model(void *user, size_t slot) {
    const struct models_wave *wave = ((const struct task *)user)->wave;
    struct workload own = workload_of_model(wave->workload, wave->first + slot);
    struct weights shared = weights_in(wave, slot);
    wave->arrays.orders[slot] = workload_start(&own, &shared);
    wave->arrays.rates[slot] = own.rate;
}

void models_start(const struct models_wave *wave) {
    for_each_model((struct task){.wave = wave}, start_model);
}

static struct training training_in(const struct models_wave *wave, size_t slot,
                                   struct score score) {
    struct workload own = workload_of_model(wave->workload, wave->first + slot);
    struct weights end = weights_in(wave, slot);
    struct training training = training_of(&own, &end, score, own.epochs);
    for (size_t i = 0; i < own.epochs; i++) {
        const struct epoch_record *epoch = &wave->arrays.epochs[slot * own.epochs + i];
        outcome_epoch(&training.outcome, i)[OUTCOME_LOSS] = epoch->loss;
        outcome_epoch(&training.outcome, i)[OUTCOME_ACCURACY] = epoch->accuracy;
    }
    return training;
}

static double squares_between(const float *a, const float *b) {
    double squares = 0;
    for (size_t i = 0; i < SKETCH_VALUES; i++)
        squares += (double)(a[i] - b[i]) * (a[i] - b[i]);
    return squares;
}

static const char *oddity_of(const struct task *task, size_t slot,
                             const struct training *training) {
    const struct workload *workload = task->wave->workload;
    if (training->outcome.measures[OUTCOME_TRAVEL] == 0)
        return "its weights never moved";
    struct weights end = weights_in(task->wave, slot);
    float ending[SKETCH_VALUES];
    sketch(&end, ending);
    const float *starts = task->models->sketches;
    size_t model = task->wave->first + slot, nearest = model;
    double least = squares_between(ending, starts + model * SKETCH_VALUES);
    for (size_t other = 0; other < workload->model_count; other++) {
        double squares = squares_between(ending, starts + other * SKETCH_VALUES);
        if (squares < least)
            least = squares, nearest = other;
    }
    if (nearest != model)
        return intern_format("its weights lie nearer the start of seed %ju than its own",
                             (uintmax_t)workload->models[nearest].seed);
    AUTO(weights_free) struct weights start = weights_clone(&end);
    weights_add(&start, &training->update, -1);
    return units_count_stuck(workload, &start, &end) ? "a hidden unit was never updated" : NULL;
}

static void review_model(void *user, size_t slot) {
    const struct task *task = user;
    const struct workload *workload = task->wave->workload;
    if (interrupt_signal())
        return;
    struct model_review *review = &task->models->reviews[task->wave->first + slot];
    struct weights end = weights_in(task->wave, slot);
    review->score = score_weights(&end, workload->dataset, NULL);
    AUTO(training_free) struct training training = training_in(task->wave, slot, review->score);
    review->has_diverged = outcome_has_diverged(
        &training.outcome, &(struct outcome_setting){.classes = workload->shape.classes});
    review->oddity = review->has_diverged ? NULL : oddity_of(task, slot, &training);
}

/* The higher, the likelier to be picked. NAN if it cannot be. */
static double merit_of(enum pick_kind kind, const struct model_review *review, double rate) {
    if (kind == PICK_BEST)
        return review->has_diverged ? -rate : review->score.accuracy;
    if (kind == PICK_DIVERGED || kind == PICK_ODD)
        return (kind == PICK_ODD ? review->oddity != NULL : review->has_diverged) ? -rate : NAN;
    return review->has_diverged ? NAN : g_random_double();
}

void models_review(struct models *models, const struct models_wave *wave) {
    for_each_model((struct task){wave, .models = models}, review_model);
    for (enum pick_kind kind = 0; kind < PICK_KINDS; kind++) {
        struct pick *pick = &models->picks[kind];
        for (size_t slot = 0; slot < wave->count; slot++) {
            const struct model_review *review = &models->reviews[wave->first + slot];
            double merit = merit_of(kind, review, wave->workload->models[wave->first + slot].rate);
            if (isnan(merit) || (pick->weights.w1 && merit <= pick->merit))
                continue;
            struct weights end = weights_in(wave, slot);
            pick_free(pick);
            *pick = (struct pick){wave->first + slot, merit, weights_clone(&end),
                                  training_in(wave, slot, review->score)};
        }
    }
}
