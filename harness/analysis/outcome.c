#include "analysis/outcome.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* Training at batch 1 is chaotic, so loss and accuracy get more room there. */
#define ACCURACY_TOLERANCE 0.002
#define CHAOTIC_ACCURACY_TOLERANCE 0.005
#define LOSS_TOLERANCE 0.01
#define CHAOTIC_LOSS_TOLERANCE 0.15

/* Floors, for a small set in which one image is many points, and for a loss near zero. */
#define LEAST_IMAGES 2.5
#define LEAST_LOSS 1e-4

#define MOVEMENT_FACTOR 3
#define DIVERGED_LOSS_FACTOR 10

struct outcome outcome_create(size_t epochs) {
    size_t count = OUTCOME_FIRST_EPOCH + 2 * epochs;
    return (struct outcome){count, memory_zeroed(count, sizeof(double))};
}

void outcome_free(struct outcome *outcome) {
    free(outcome->measures);
    *outcome = (struct outcome){0};
}

size_t outcome_epochs(const struct outcome *outcome) {
    return (outcome->count - OUTCOME_FIRST_EPOCH) / 2;
}

double *outcome_epoch(const struct outcome *outcome, size_t epoch) {
    return outcome->measures + OUTCOME_FIRST_EPOCH + 2 * epoch;
}

static size_t kind_of(size_t index) {
    return index < OUTCOME_FIRST_EPOCH ? index : (index - OUTCOME_FIRST_EPOCH) % 2;
}

bool outcome_has_diverged(const struct outcome *outcome, const struct outcome_setting *setting) {
    double most_loss = DIVERGED_LOSS_FACTOR * log((double)setting->classes);
    for (size_t i = 0; i < outcome->count; i++)
        if (!isfinite(outcome->measures[i]) ||
            (kind_of(i) == OUTCOME_LOSS && outcome->measures[i] > most_loss))
            return true;
    return false;
}

void outcome_note_movement(struct outcome *movement, const struct outcome *a,
                           const struct outcome *b) {
    for (size_t i = 0; i < movement->count; i++)
        movement->measures[i] = fmax(movement->measures[i], fabs(a->measures[i] - b->measures[i]));
}

double outcome_accuracy_tolerance(bool at_batch_one, double images) {
    return fmax(LEAST_IMAGES / images,
                at_batch_one ? CHAOTIC_ACCURACY_TOLERANCE : ACCURACY_TOLERANCE) +
           1e-12;
}

static double tolerance(size_t index, double expected, const struct outcome_setting *setting) {
    bool chaotic = setting->batch == 1;
    if (kind_of(index) == OUTCOME_TRAVEL)
        return setting->travel_share * expected;
    if (kind_of(index) == OUTCOME_LOSS)
        return fmax(LEAST_LOSS, (chaotic ? CHAOTIC_LOSS_TOLERANCE : LOSS_TOLERANCE) * expected);
    size_t images = index < OUTCOME_FIRST_EPOCH ? setting->test_samples : setting->train_samples;
    return outcome_accuracy_tolerance(chaotic, (double)images);
}

static char *explain(size_t index, double got, double expected, double allowed) {
    static const char *const names[] = {"the test loss", "the test accuracy",
                                        "the distance that the weights travelled"};
    char *reason = index < OUTCOME_FIRST_EPOCH
                       ? text_copy(names[index])
                       : text_format("epoch %zu's %s", (index - OUTCOME_FIRST_EPOCH) / 2 + 1,
                                     kind_of(index) == OUTCOME_LOSS ? "loss" : "accuracy");
    text_join(&reason, " ", "is %.5g, and the reference's is %.5g (%.2g allowed)", got, expected,
              allowed);
    return reason;
}

bool outcome_agrees(const struct outcome *got, const struct outcome *expected,
                    const struct outcome *movement, const struct outcome_setting *setting,
                    char **reason) {
    for (size_t i = 0; i < expected->count; i++) {
        double allowed = tolerance(i, expected->measures[i], setting) +
                         (movement ? MOVEMENT_FACTOR * movement->measures[i] : 0);
        if (fabs(got->measures[i] - expected->measures[i]) <= allowed) /* never true of NAN */
            continue;
        if (reason)
            *reason = explain(i, got->measures[i], expected->measures[i], allowed);
        return false;
    }
    return true;
}
