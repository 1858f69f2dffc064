#include "worker/group.h"

#include "base/memory.h"
#include "base/range.h"
#include "worker/profiler.h"
#include "worker/remote.h"
#include "worker/services.h"
#include "worker/stopwatch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int act(const struct group *group, enum mlpbench_action action,
               struct mlpbench_models *models) {
    const struct mlpbench_variant *variant = group->variant;
    if (group->is_joint)
        return variant->together(group->context, action, models);
    if (action == MLPBENCH_TRAIN_EPOCH) {
        struct mlpbench_epoch epoch = {sizeof epoch, NAN, NAN};
        int status = variant->train_epoch(group->context, models->orders, models->rows,
                                          *models->rates, &epoch);
        *models->losses = epoch.loss;
        *models->accuracies = epoch.accuracy;
        return status;
    }
    struct weights shared = weights_view(group->shape, models->weights);
    struct mlpbench_weights view = {sizeof view, shared.w1, shared.b1, shared.w2, shared.b2};
    return action == MLPBENCH_SET_WEIGHTS ? variant->set_weights(group->context, &view)
                                          : variant->get_weights(group->context, &view);
}

static void announce(const struct group *group, const char *hook, const char *during) {
    char activity[NAME_BYTES];
    snprintf(activity, sizeof activity, "in %s%s%s%s", group->is_joint ? "together, as " : "", hook,
             *during ? ", during " : "", during);
    services_enter(activity);
}

bool group_move_weights(const struct group *group, enum span_kind kind) {
    struct mlpbench_models models = {sizeof models, group->wave.models,
                                     .weights = group->arrays.weights};
    bool inwards = kind == SPAN_SET || kind == SPAN_SET_AGAIN;
    announce(group, inwards ? "set_weights" : "get_weights", "");
    stopwatch_start(group->reply, inwards ? "set weights" : "get weights");
    bool ok =
        services_leave(act(group, inwards ? MLPBENCH_SET_WEIGHTS : MLPBENCH_GET_WEIGHTS, &models));
    stopwatch_stop(group->reply, kind);
    return ok;
}

void group_blank_weights(const struct group *group) {
    for (size_t i = 0, count = group->wave.models * weights_count(group->shape); i < count; i++)
        group->arrays.weights[i] = NAN;
}

/* A hash, since a copy would add to the plugin's peak memory. */
static uint64_t hash_weights(const struct group *group) {
    uint64_t hash = 0, bits;
    for (size_t i = 0, count = group->wave.models * weights_count(group->shape); i < count; i++) {
        memcpy(&bits, &group->arrays.weights[i], sizeof bits);
        hash = (hash ^ bits ^ hash >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

static bool get_weights_twice(const struct group *group) {
    if (!group_move_weights(group, SPAN_GET))
        return false;
    uint64_t first = hash_weights(group);
    bool ok = group_move_weights(group, SPAN_COPY);
    group->reply->gets += group->wave.models;
    group->reply->weights_changed |= hash_weights(group) != first;
    return ok;
}

/* The shuffle is the harness's work, so each epoch has its own clock. */
static bool train_epoch(const struct group *group, uint32_t index) {
    size_t count = group->wave.models;
    double *means = memory_zeroed(2 * count, sizeof *means);
    struct mlpbench_models models = {sizeof models, group->wave.models, group->wave.rows,
                                     NULL,          group->orders,      group->arrays.rates,
                                     means,         means + count};
    for (size_t i = 0; i < count; i++) { /* each order's unused rest is written over by the next */
        random_order(&group->arrays.orders[i], group->orders + i * models.rows,
                     group->train_samples);
        models.losses[i] = models.accuracies[i] = NAN;
    }
    char name[24];
    snprintf(name, sizeof name, group->wave.is_check ? "check %u" : "epoch %u", index + 1);
    announce(group, "train_epoch", name);

    stopwatch_start(group->reply, name);
    bool ok = services_leave(act(group, MLPBENCH_TRAIN_EPOCH, &models));
    double seconds = stopwatch_stop(group->reply, SPAN_TRAIN);
    for (size_t i = 0; i < count; i++)
        group->arrays.epochs[i * group->wave.epochs + index] =
            (struct epoch_record){means[i], means[count + i], i == 0 ? seconds : 0};
    free(means);
    return ok;
}

void group_enter(struct reply *reply, enum profile_phase phase) {
    profiler_enter(phase);
    remote_enter(reply, phase);
}

/* The weights are taken at once after the last epoch, so that a thread has no time to hide in. */
bool group_train(const struct group *group, uint32_t first, uint32_t count) {
    bool ok = true;
    double helpers_s = stopwatch_helpers_s();
    group_blank_weights(group);
    group_enter(group->reply, group->wave.is_check ? PROFILE_UNTIMED : PROFILE_TRAIN);
    range_push(group->wave.is_check ? "check" : count > 0 ? "train" : "hand over");
    for (uint32_t i = 0; ok && i < count; i++)
        ok = train_epoch(group, first + i);
    range_pop();
    group_enter(group->reply, PROFILE_UNTIMED);
    ok = ok && get_weights_twice(group);
    group->reply->spans[SPAN_TRAIN].cpu_s += stopwatch_helpers_s() - helpers_s;
    return ok;
}
