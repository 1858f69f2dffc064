/* How long the harness takes to score one set of weights. Usage: scoring IDX_FOLDER */
#include "analysis/statistics.h"
#include "base/clock.h"
#include "dataset/source.h"
#include "workload/score.h"

#include <stdio.h>

enum { HIDDEN = 128, REPEATS = 11 };

int main(int count, char **words) {
    struct dataset dataset;
    struct error error = {"name a folder of IDX files"};
    if (count != 2 || !source_load(&dataset, words[1], &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 2;
    }
    struct weights weights =
        weights_create((struct shape){dataset.inputs, HIDDEN, dataset.classes});
    struct random random = {1};
    double seconds[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        weights_draw(&weights, &random);
        double start_s = clock_now_s();
        score_weights(&weights, &dataset, NULL);
        seconds[i] = clock_now_s() - start_s;
    }
    printf("scoring %u test images: %.3f s\n", dataset.test.count,
           statistics_median(seconds, REPEATS));
    weights_free(&weights);
    dataset_free(&dataset);
    return 0;
}
