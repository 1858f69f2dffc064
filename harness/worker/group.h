/* The models that a plugin holds at one time, and the timed calls that move and train them. Each
 * function is false with the reason in the reply. */
#pragma once

#include "worker/protocol.h"

#include <mlpbench/variant.h>

struct group {
    const struct mlpbench_variant *variant;
    void *context;
    struct reply *reply;
    struct shape shape;
    bool is_joint; /* it goes through `together`; otherwise it is one model */
    struct wave wave;
    struct model_arrays arrays;
    uint32_t *orders; /* room for a shuffle of `train_samples` rows for each model */
    uint32_t train_samples;
};

/* Into the plugin or out of it, as `kind` says. */
bool group_move_weights(const struct group *group, enum span_kind kind);

/* So that what get_weights leaves unwritten is NAN. */
void group_blank_weights(const struct group *group);

/* Trains `count` epochs from number `first` on, and takes the weights. Each epoch's time is in the
 * first model's record. */
bool group_train(const struct group *group, uint32_t first, uint32_t count);

/* What the profile and the offload counts record from now on is of that phase. */
void group_enter(struct reply *reply, enum profile_phase phase);
