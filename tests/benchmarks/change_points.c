/* Measures how often `history` errs, on seeded series with each kind of noise. Prints a table. */
#include "../support/series.h"
#include "base/array.h"

#include <stdio.h>

enum { CELLS = 2000 };

int main(void) {
    struct random random = {1};
    printf("%d cells of %d nights; 2%% noise unless stated\n", CELLS, SERIES_NIGHTS);
    printf("%-38s %13s %15s %15s\n", "Noise", "False change", "8% step found", "4% step found");
    FOR_EACH (noise, series_noises, COUNT_OF(series_noises)) {
        double wrong = series_false_changes(&random, noise, CELLS);
        double large = series_steps_found(&random, noise, 1.08, CELLS);
        double small = series_steps_found(&random, noise, 1.04, CELLS);
        printf("%-38s %12.1f%% %14.1f%% %14.1f%%\n", noise->name, 100 * wrong / CELLS,
               100 * large / CELLS, 100 * small / CELLS);
    }
    return 0;
}
