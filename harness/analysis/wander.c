/* The wandering part is an AR(1) process. A Kalman filter gives the likelihood of each model in a
 * small grid, with the total variance at its best value. */
#include "analysis/wander.h"

#include "base/array.h"

#include <complex.h>
#include <math.h>

#define LEAST_NOISE 0.001
#define WAVE_PENALTY 6

/* Quicker waves look like independent noise. */
enum { LEAST_PERIOD = 10 };

struct noise_model {
    double correlation; /* of the wandering part, from one night to the next */
    double share;       /* that it has of the variance */
};

static const struct noise_model models[] = {
    {0, 0},     {0.3, 1},    {0.5, 1},    {0.7, 1},    {0.8, 1},    {0.9, 1},
    {0.7, 0.3}, {0.7, 0.6},  {0.9, 0.15}, {0.9, 0.3},  {0.9, 0.5},  {0.9, 0.7},
    {0.9, 0.9}, {0.97, 0.2}, {0.97, 0.4}, {0.97, 0.7}, {0.97, 0.9}, {0.97, 0.97}};

static double deviance_under(struct noise_model model, const double *errors, size_t count) {
    double kept = model.correlation * model.correlation;
    double state = 0, doubt = model.share, squares = 0, volume = 0, product = 1;
    for (size_t i = 0; i < count; i++) {
        double surprise = errors[i] - state, variance = doubt + 1 - model.share;
        double gain = doubt / variance;
        squares += surprise * surprise / variance;
        product *= variance;
        if (i % 64 == 63 || i + 1 == count) { /* before it underflows */
            volume += log(product);
            product = 1;
        }
        state = model.correlation * (state + gain * surprise);
        doubt = kept * doubt * (1 - gain) + model.share * (1 - kept);
    }
    double mean_square = fmax(squares / (double)count, LEAST_NOISE * LEAST_NOISE);
    return (double)(count - 1) * (log(mean_square) + volume / (double)count);
}

static double least_deviance(const double *errors, size_t count) {
    double least = INFINITY;
    FOR_EACH (model, models, COUNT_OF(models))
        least = fmin(least, deviance_under(*model, errors, count));
    return least;
}

/* The highest peak of the periodogram. The slowest wave has half a period in the series. */
static void remove_wave(double *errors, size_t count, double most_swing) {
    double complex best = 0, best_turn = 1;
    for (size_t quarters = 2; quarters * LEAST_PERIOD <= 4 * count; quarters++) {
        double complex turn = cexp(I * M_PI / 2 * (double)quarters / (double)count), sum = 0;
        for (size_t i = count; i-- > 0;)
            sum = sum * turn + errors[i];
        if (cabs(sum) > cabs(best))
            best = sum, best_turn = turn;
    }
    double complex wave = conj(best) * fmin(2 / (double)count, most_swing / fmax(cabs(best), 1e-9));
    for (size_t i = 0; i < count; i++, wave *= best_turn)
        errors[i] -= creal(wave);
}

double wander_deviance(double *errors, size_t count, double most_swing) {
    double calm = least_deviance(errors, count);
    if (count < 2 * (size_t)LEAST_PERIOD)
        return calm;
    remove_wave(errors, count, most_swing);
    return fmin(calm, least_deviance(errors, count) + WAVE_PENALTY);
}
