#include "workload/served_weights.h"

#include "base/memory.h"
#include "workload/network.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH = 16, ROWS = 4096 };
#define MOST_COST 2e9

/* The rate is this over the mean square length of an image, with its bias's input. */
#define STEP 5.0

void served_weights_make(const struct workload *workload, struct weights *weights) {
    const struct dataset_part *train = &workload->dataset->train;
    struct random random = workload_start(workload, weights);
    size_t rows = (size_t)fmax(BATCH, fmin(ROWS, MOST_COST / workload_cost(workload, 1)));
    size_t inputs = workload->shape.inputs;
    uint32_t *order = memory_zeroed(rows, sizeof *order);
    double squares = 0;
    for (size_t i = 0; i < rows; i++) {
        order[i] = random_below(&random, train->count);
        for (size_t at = order[i] * inputs; at < (order[i] + 1) * inputs; at++)
            squares += train->pixels[at] * train->pixels[at] / (255.0 * 255);
    }
    struct network *network = network_create(weights, BATCH, (struct network_flaws){0});
    network_train(network, train, order, rows, STEP / (STEP + 1 + squares / (double)rows));
    network_get_weights(network, weights);
    network_free(network);
    free(order);
}
