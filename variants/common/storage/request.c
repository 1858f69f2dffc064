#include "request.h"

#include <stdlib.h>

/* The range of u8 and u4, which clamp a larger value. */
#define LARGEST_ACTIVATION 8.0F

void request_read(struct request *request, const struct mlpbench_job *job, enum storage_use use) {
    const struct buffer pixels = {
        {job->inputs, 255, true}, job->train_count, job->batch, job->train_pixels};
    const struct buffer activations = {
        {job->hidden, LARGEST_ACTIVATION, false}, job->batch, job->batch, NULL};
    request->buffer = use == STORAGE_OF_PIXELS ? pixels : activations;
    request->key = use == STORAGE_OF_PIXELS ? "storage" : "activation_storage";
    request->codec =
        job->option_values[use == STORAGE_OF_PIXELS ? OPTION_STORAGE : OPTION_ACTIVATION_STORAGE];
    const char *limit = job->option_values[OPTION_STORAGE_LIMIT];
    request->limit_bytes = strcmp(limit, "none") == 0 ? INFINITY : strtod(limit, NULL);
}
