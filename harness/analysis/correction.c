#include "analysis/correction.h"

#include "base/memory.h"

#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>

enum { LEAST_POINTS = 5 };

/* The share of the cost model's error that it must take away. */
#define LEAST_GAIN 0.1

/* A second thread changes more than a doubled batch does, and a doubled length far less. */
static void find_place(const double at[COST_AXES], double place[COST_AXES]) {
    static const double stretch[COST_AXES] = {
        [COST_BATCH] = 1,    [COST_HIDDEN] = 1,  [COST_ROWS] = 0.25,
        [COST_EPOCHS] = 0.1, [COST_THREADS] = 2, [COST_RANKS] = 1};
    for (size_t axis = 0; axis < COST_AXES; axis++)
        place[axis] = stretch[axis] * log2(at[axis]);
}

/* Matern's kernel of order 3/2, which allows for corners. */
static double likeness(const double a[COST_AXES], const double b[COST_AXES], double reach) {
    double squares = 0;
    for (size_t axis = 0; axis < COST_AXES; axis++)
        squares += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    double distance = sqrt(3 * squares) / reach;
    return (1 + distance) * exp(-distance);
}

/* Sets the weights, and returns the sum of the errors at each point when it is left out. */
static double learn(struct correction *self, const double *residuals, double noise) {
    size_t count = self->count;
    double *inverse = memory_zeroed(count * count, sizeof *inverse), error = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            inverse[i * count + j] =
                i == j ? 1 + noise : likeness(self->places[i], self->places[j], self->reach);
    gsl_matrix_view matrix = gsl_matrix_view_array(inverse, count, count);
    gsl_linalg_cholesky_decomp1(&matrix.matrix);
    gsl_linalg_cholesky_invert(&matrix.matrix);
    for (size_t i = 0; i < count; i++) {
        self->weights[i] = 0;
        for (size_t j = 0; j < count; j++)
            self->weights[i] += inverse[i * count + j] * residuals[j];
        error += fabs(self->weights[i] / inverse[i * count + i]);
    }
    free(inverse);
    return error;
}

void correction_fit(struct correction *correction, const struct cost *cost,
                    const struct cost_point *points, size_t count) {
    static const double reaches[] = {1.5, 4}, noises[] = {0.01, 0.1, 1};
    struct correction trial = {count < CORRECTION_MOST_POINTS ? count : CORRECTION_MOST_POINTS,
                               .reach = 0};
    double residuals[CORRECTION_MOST_POINTS], least = 0;
    for (size_t i = 0; i < trial.count; i++) {
        const struct cost_point *point = &points[i * count / trial.count];
        find_place(point->at, trial.places[i]);
        residuals[i] = log(point->seconds / cost_seconds(cost, point->at));
        least += (1 - LEAST_GAIN) * fabs(residuals[i]);
    }
    correction->count = 0;
    for (size_t i = 0; count >= LEAST_POINTS && i < COUNT_OF(reaches) * COUNT_OF(noises); i++) {
        trial.reach = reaches[i / COUNT_OF(noises)];
        double error = learn(&trial, residuals, noises[i % COUNT_OF(noises)]);
        if (error < least - 1e-6) {
            *correction = trial;
            least = error;
        }
    }
}

double correction_factor(const struct correction *correction, const double at[COST_AXES]) {
    double place[COST_AXES], sum = 0;
    find_place(at, place);
    for (size_t i = 0; i < correction->count; i++)
        sum += correction->weights[i] * likeness(place, correction->places[i], correction->reach);
    return exp(sum);
}
