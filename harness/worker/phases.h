/* One sample inside the worker: the calls into the plugin, and the clock around them. */
#pragma once

#include "worker/requests.h"

#include <mlpbench/variant.h>

struct phases {
    const char *plugin_path;
    struct exchange *exchange;
    struct dataset dataset;
    const struct mlpbench_variant *variant;

    /* Valid from phases_prepare() to phases_release(). */
    struct request request;
    struct exchange_arrays arrays;
    struct mlpbench_job job;
    uint32_t counts[2];
    const char *option_values[MOST_OPTIONS];
    uint32_t *order, epochs_done;
    struct random orders;
    struct requests requests;
    void *context;
    bool created;
};

/* Each does the command of its name, and is false with the reason in the reply. */
bool phases_prepare(struct phases *phases);
bool phases_train(struct phases *phases);
bool phases_go_on(struct phases *phases);
bool phases_wave(struct phases *phases);
bool phases_finish(struct phases *phases);
bool phases_answer(struct phases *phases);

/* Destroys the plugin's context, if there is one. */
void phases_release(struct phases *phases);
