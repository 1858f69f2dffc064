/* A sample of a cell with task = infer, inside the worker: the requests, and the clock around each.
 * They are made of test images, in an order that is new for each sample. */
#pragma once

#include "worker/protocol.h"

#include <mlpbench/variant.h>

struct requests {
    struct mlpbench_requests shown; /* to the plugin */
    const struct dataset *dataset;
    uint32_t *images; /* [request][row]: its test image */
    uint32_t *order, drawn;
    struct random random;
};

/* Release with requests_free(), once the plugin has let go of them. */
void requests_create(struct requests *made, const struct request *request,
                     const struct dataset *dataset);
void requests_free(struct requests *requests);

/* Makes a run of them. It fills the reply's latencies, and notes every answer in `answers`. */
bool requests_run(struct requests *requests, const struct mlpbench_variant *variant, void *context,
                  struct answer_set answers, struct reply *reply);
