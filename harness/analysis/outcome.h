/* What a whole training came to, and whether two trainings agree. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `measures` holds the test loss, the test accuracy and the travel (the distance from the initial
 * weights to the final ones), and then each epoch's loss and accuracy. */
enum { OUTCOME_LOSS, OUTCOME_ACCURACY, OUTCOME_TRAVEL, OUTCOME_FIRST_EPOCH };

struct outcome {
    size_t count;
    double *measures;
};

/* All zero. Release with outcome_free(). */
struct outcome outcome_create(size_t epochs);
void outcome_free(struct outcome *outcome);

size_t outcome_epochs(const struct outcome *outcome);

/* An epoch's two measures, indexed by OUTCOME_LOSS and OUTCOME_ACCURACY. */
double *outcome_epoch(const struct outcome *outcome, size_t epoch);

/* What the tolerances depend on. */
struct outcome_setting {
    size_t batch, train_samples, test_samples, classes;
    double travel_share; /* by which the travel may differ */
};

/* How far an accuracy over that many images, or NAN if unknown, may be from the right one. */
double outcome_accuracy_tolerance(bool at_batch_one, double images);

/* Whether a measure is not finite, or a loss is far above that of guessing. */
bool outcome_has_diverged(const struct outcome *outcome, const struct outcome_setting *setting);

/* Raises each measure of `movement` to the distance between `a` and `b`, if that is larger. */
void outcome_note_movement(struct outcome *movement, const struct outcome *a,
                           const struct outcome *b);

/* Whether every measure of `got` is within tolerance of `expected`. `movement`, which may be NULL,
 * is how far honest perturbations move each measure, and widens the tolerance. If not, and `reason`
 * is not NULL, sets it to a text to free(). */
bool outcome_agrees(const struct outcome *got, const struct outcome *expected,
                    const struct outcome *movement, const struct outcome_setting *setting,
                    char **reason);
