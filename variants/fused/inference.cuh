/* Predictions, for the test images and for requests. */
#pragma once

#include "resident.cuh"

/* Without a resident kernel, each set of images is a launch. */
struct inference {
    const struct inference_kernels *kernels;
    served_network served;
    resident_path resident;
    uint4 *slabs;   /* [set][row tile][slab] */
    uint32_t count; /* of rows in a set */
    uint32_t *answers, *answers_on_host;
};

/* For the job's requests, or else for its test images. */
int inference_create(inference *made, const queue &on, const network &net, const mlpbench_job *job);
/* After the weights have changed. */
int inference_start(inference *self, const queue &on);
/* It returns when the classes of that set are in the requests' answers, or else answers_on_host. */
int inference_answer(inference *self, const queue &on, uint32_t set);
int inference_stop(inference *self, const queue &on);
