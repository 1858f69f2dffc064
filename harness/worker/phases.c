#include "worker/phases.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/range.h"
#include "worker/cuda_context.h"
#include "worker/launching.h"
#include "worker/loader.h"
#include "worker/profiler.h"
#include "worker/remote.h"
#include "worker/services.h"
#include "worker/stopwatch.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void enter(struct phases *phases, enum profile_phase phase) {
    profiler_enter(phase);
    remote_enter(&phases->exchange->reply, phase);
}

static void describe_job(struct phases *phases) {
    const struct request *request = &phases->request;
    const struct dataset *dataset = &phases->dataset;
    phases->counts[0] = request->train_samples;
    phases->counts[1] = request->check_count;
    for (size_t i = 0; i < MOST_OPTIONS; i++)
        phases->option_values[i] = request->option_values[i];
    phases->job = (struct mlpbench_job){
        .size = sizeof phases->job,
        .services = &services,
        .precision = request->precision,
        .inputs = dataset->inputs,
        .hidden = request->hidden,
        .classes = dataset->classes,
        .batch = request->batch,
        .threads = request->threads,
        .train_count = request->train_samples,
        .test_count = dataset->test.count,
        .train_pixels = dataset->train.pixels,
        .train_labels = dataset->train.labels,
        .test_pixels = dataset->test.pixels,
        .counts = phases->counts,
        .count_count = request->check_count == request->train_samples ? 1 : 2,
        .option_values = phases->option_values,
        .ranks = request->ranks,
    };
}

/* Numerical libraries read these as they load, which is before a plugin sees its job. Left alone,
 * they would take every core. */
static void announce_threads(uint32_t threads) {
    const char *variables[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"};
    char count[16];
    snprintf(count, sizeof count, "%u", threads);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i], count, true);
}

static bool set_up(struct phases *phases) {
    if (!phases->variant) {
        announce_threads(phases->job.threads);
        services_enter("meeting the offload servers");
        if (phases->request.is_remote && !remote_connect(phases->request.compresses))
            return false;
        phases->variant = loader_open(phases->plugin_path, &phases->exchange->description);
    }
    if (!phases->variant)
        return false;
    services_enter("in create");
    bool ok = services_leave(phases->variant->create(&phases->job, &phases->context));
    phases->created = ok || phases->context;
    cuda_context_find();
    return ok;
}

/* Into the plugin or out of it, as `kind` says. */
static bool move_weights(struct phases *phases, enum span_kind kind) {
    struct weights *shared = &phases->arrays.weights;
    struct mlpbench_weights view = {sizeof view, shared->w1, shared->b1, shared->w2, shared->b2};
    bool inwards = kind == SPAN_SET || kind == SPAN_SET_AGAIN;
    services_enter(inwards ? "in set_weights" : "in get_weights");
    stopwatch_start(&phases->exchange->reply, inwards ? "set weights" : "get weights");
    bool ok = services_leave(inwards ? phases->variant->set_weights(phases->context, &view)
                                     : phases->variant->get_weights(phases->context, &view));
    stopwatch_stop(&phases->exchange->reply, kind);
    return ok;
}

/* So that what get_weights leaves unwritten is NAN. */
static void blank_weights(struct phases *phases) {
    for (size_t i = 0; i < phases->arrays.weights.count; i++)
        phases->arrays.weights.w1[i] = NAN;
}

/* A hash, since a copy would add to the plugin's peak memory. */
static uint64_t hash_weights(const struct weights *weights) {
    uint64_t hash = 0, bits;
    for (size_t i = 0; i < weights->count; i++) {
        memcpy(&bits, &weights->w1[i], sizeof bits);
        hash = (hash ^ bits ^ hash >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

static bool get_weights_twice(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    if (!move_weights(phases, SPAN_GET))
        return false;
    uint64_t first = hash_weights(&phases->arrays.weights);
    bool ok = move_weights(phases, SPAN_COPY);
    reply->gets++;
    reply->weights_changed |= hash_weights(&phases->arrays.weights) != first;
    return ok;
}

static bool run_check(struct phases *phases) {
    const struct request *request = &phases->request;
    bool ok = move_weights(phases, SPAN_SET);
    blank_weights(phases);
    for (size_t call = 0; ok && call < request->check_calls; call++) {
        struct mlpbench_epoch epoch = {.size = sizeof epoch};
        services_enter("in train_epoch, during the check");
        double start_s = clock_now_s();
        ok = services_leave(phases->variant->train_epoch(
            phases->context, phases->arrays.check_order + call * request->check_count,
            request->check_count, request->check_rate, &epoch));
        phases->exchange->reply.check_call_s = clock_now_s() - start_s;
    }
    return ok && move_weights(phases, SPAN_GET);
}

bool phases_prepare(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    phases->request = phases->exchange->request;
    phases->arrays = protocol_arrays(phases->exchange, &phases->request, &phases->dataset);
    phases->order = memory_zeroed(phases->request.train_samples, sizeof *phases->order);
    describe_job(phases);
    if (phases->arrays.profile)
        profiler_start(phases->arrays.profile);

    stopwatch_start(reply, "setup");
    bool ok = set_up(phases);
    stopwatch_stop(reply, SPAN_SETUP);
    enter(phases, PROFILE_UNTIMED);
    if (!ok)
        return false;
    cuda_context_uuid(reply->gpu_uuid, sizeof reply->gpu_uuid);

    range_push("check");
    ok = run_check(phases);
    range_pop();
    if (!*reply->gpu_uuid) { /* a plugin may load the driver only when it first trains */
        cuda_context_find();
        cuda_context_uuid(reply->gpu_uuid, sizeof reply->gpu_uuid);
    }
    /* A machine's cards are dealt out to its ranks, so rank 0's has the larger share. */
    unsigned cards = cuda_context_card_count(),
             ranks = launching_local_ranks(phases->request.ranks);
    reply->ranks_on_card = cards > 1 ? (ranks + cards - 1) / cards : ranks;
    return ok && remote_confirm(reply);
}

/* The shuffle is the harness's work, so each epoch has its own clock. */
static bool train_epoch(struct phases *phases) {
    const uint32_t index = phases->epochs_done++;
    const struct request *request = &phases->request;
    struct mlpbench_epoch epoch = {sizeof epoch, NAN, NAN};
    char name[32], activity[NAME_BYTES];
    snprintf(name, sizeof name, "epoch %u", index + 1);
    snprintf(activity, sizeof activity, "in train_epoch, during %s", name);
    random_order(&phases->orders, phases->order, request->train_samples);
    services_enter(activity);

    stopwatch_start(&phases->exchange->reply, name);
    bool ok = services_leave(phases->variant->train_epoch(
        phases->context, phases->order, request->train_samples, request->rate, &epoch));
    double seconds = stopwatch_stop(&phases->exchange->reply, SPAN_TRAIN);
    phases->arrays.epochs[index] = (struct epoch_record){epoch.loss, epoch.accuracy, seconds};
    return ok;
}

bool phases_train(struct phases *phases) {
    phases->orders = phases->exchange->request.orders;
    phases->epochs_done = 0;
    struct span *spans = phases->exchange->reply.spans;
    spans[SPAN_SET] = spans[SPAN_GET] = (struct span){0};
    bool ok = move_weights(phases, SPAN_SET);
    spans[SPAN_BETWEEN] = (struct span){0};
    return ok && phases_go_on(phases);
}

/* The weights are taken at once after the last epoch, so that a thread has no time to hide in. */
bool phases_go_on(struct phases *phases) {
    bool ok = true;
    double helpers_s = stopwatch_helpers_s();
    blank_weights(phases);
    enter(phases, PROFILE_TRAIN);
    range_push("train");
    for (uint32_t i = 0; ok && i < phases->request.epochs_at_once; i++)
        ok = train_epoch(phases);
    range_pop();
    enter(phases, PROFILE_UNTIMED);
    ok = ok && get_weights_twice(phases);
    phases->exchange->reply.spans[SPAN_TRAIN].cpu_s += stopwatch_helpers_s() - helpers_s;
    return ok;
}

/* A plugin may keep its last copy, as JAX does, which makes a second get_weights free. One straight
 * after set_weights has to copy, and has nothing to compute. */
static bool time_a_fresh_copy(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    double second_s = reply->spans[SPAN_COPY].own_s;
    if (reply->spans[SPAN_GET].own_s < 2 * second_s + PROTOCOL_COLD_COPY_S)
        return true;
    struct weights shared = phases->arrays.weights;
    phases->arrays.weights = weights_clone(&shared);
    bool ok = move_weights(phases, SPAN_SET_AGAIN) && move_weights(phases, SPAN_FRESH_COPY);
    weights_free(&phases->arrays.weights);
    phases->arrays.weights = shared;
    return ok;
}

bool phases_finish(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    memset(phases->arrays.predictions, 0xff, phases->job.test_count * sizeof(uint32_t));
    enter(phases, PROFILE_EVALUATE);
    services_enter("in evaluate");
    stopwatch_start(reply, "evaluate");
    bool ok =
        services_leave(phases->variant->evaluate(phases->context, phases->arrays.predictions));
    stopwatch_stop(reply, SPAN_EVALUATE);
    profiler_stop();
    remote_enter(reply, PROFILE_UNTIMED);
    if (!ok)
        return false;

    /* Harmless, since numbers leave the worker in binary, but worth knowing. */
    const char *locale = setlocale(LC_NUMERIC, NULL);
    if (locale && strcmp(locale, "C") != 0)
        services.report_fact("changed_locale", locale);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    reply->peak_host_bytes = 1024 * (int64_t)usage.ru_maxrss;
    ok = time_a_fresh_copy(phases);
    phases_release(phases);
    return ok;
}

void phases_release(struct phases *phases) {
    if (phases->created) {
        services_enter("in destroy");
        phases->variant->destroy(phases->context);
        services_leave(MLPBENCH_OK);
    }
    free(phases->order);
    phases->order = NULL;
    phases->context = NULL;
    phases->created = false;
}
