#include "check/units.h"

#include <math.h>

/* As a share of the pre-activation's usual size. bf16 moves it by about 0.003 of that. */
#define CLEAR_MARGIN 0.05

/* Below this relative movement of W1, single updates may vanish in fp32 weights. */
#define VISIBLE_MOVEMENT 1e-3

/* One or two rows might be so well classified that their error underflows. */
enum { ENOUGH_ROWS = 4 };

bool units_must_move(const struct workload *workload, const struct weights *start, size_t unit,
                     const uint32_t *rows, size_t count, size_t enough) {
    size_t inputs = start->shape.inputs, found = 0;
    const double *incoming = start->w1 + unit * inputs;
    for (size_t k = 0; k < count && found < enough; k++) {
        const uint8_t *pixels = workload->dataset->train.pixels + (rows ? rows[k] : k) * inputs;
        double sum = start->b1[unit], squares = sum * sum;
        for (size_t i = 0; i < inputs; i++) {
            double term = incoming[i] * pixels[i] / 255;
            sum += term;
            squares += term * term;
        }
        found += sum > CLEAR_MARGIN * sqrt(squares);
    }
    return found >= enough;
}

size_t units_count_stuck(const struct workload *workload, const struct weights *start,
                         const struct weights *end) {
    size_t inputs = start->shape.inputs, stuck = 0;
    double all_moved = 0, all_size = 0;
    for (size_t unit = 0; unit < start->shape.hidden; unit++) {
        double moved = 0;
        for (size_t i = unit * inputs; i < (unit + 1) * inputs; i++) {
            moved += (end->w1[i] - start->w1[i]) * (end->w1[i] - start->w1[i]);
            all_size += start->w1[i] * start->w1[i];
        }
        all_moved += moved;
        if (moved == 0)
            stuck +=
                units_must_move(workload, start, unit, NULL, workload->train_samples, ENOUGH_ROWS);
    }
    return sqrt(all_moved) > VISIBLE_MOVEMENT * sqrt(all_size) ? stuck : 0;
}
