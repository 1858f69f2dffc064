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

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static double start_clock(const char *range) {
    cuda_context_wait();
    range_push(range);
    return clock_now_s();
}

static double stop_clock(double start_s) {
    cuda_context_wait();
    double elapsed_s = clock_now_s() - start_s;
    range_pop();
    return elapsed_s;
}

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

/* Into the plugin, or out of it. What get_weights leaves unwritten stays NAN. */
static bool move_weights(struct phases *phases, bool inwards) {
    struct weights *shared = &phases->arrays.weights;
    struct mlpbench_weights view = {sizeof view, shared->w1, shared->b1, shared->w2, shared->b2};
    for (size_t i = 0; !inwards && i < shared->count; i++)
        shared->w1[i] = NAN;
    const char *activity = inwards ? "in set_weights" : "in get_weights";
    services_enter(activity);
    double start_s = start_clock(inwards ? "set weights" : "get weights");
    bool ok = services_leave(inwards ? phases->variant->set_weights(phases->context, &view)
                                     : phases->variant->get_weights(phases->context, &view));
    phases->exchange->reply.weights_s += stop_clock(start_s);
    return ok;
}

static bool run_check(struct phases *phases) {
    const struct request *request = &phases->request;
    bool ok = move_weights(phases, true);
    for (size_t call = 0; ok && call < request->check_calls; call++) {
        struct mlpbench_epoch epoch = {.size = sizeof epoch};
        services_enter("in train_epoch, during the check");
        ok = services_leave(phases->variant->train_epoch(
            phases->context, phases->arrays.check_order + call * request->check_count,
            request->check_count, request->check_rate, &epoch));
    }
    return ok && move_weights(phases, false);
}

bool phases_prepare(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    phases->request = phases->exchange->request;
    phases->arrays = protocol_arrays(phases->exchange, &phases->request, &phases->dataset);
    phases->order = memory_zeroed(phases->request.train_samples, sizeof *phases->order);
    describe_job(phases);
    if (phases->arrays.profile)
        profiler_start(phases->arrays.profile);

    double start_s = start_clock("setup");
    bool ok = set_up(phases);
    reply->setup_s = stop_clock(start_s);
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

    double start_s = start_clock(name);
    bool ok = services_leave(phases->variant->train_epoch(
        phases->context, phases->order, request->train_samples, request->rate, &epoch));
    double seconds = stop_clock(start_s);
    phases->arrays.epochs[index] = (struct epoch_record){epoch.loss, epoch.accuracy, seconds};
    return ok;
}

bool phases_train(struct phases *phases) {
    phases->orders = phases->exchange->request.orders;
    phases->epochs_done = 0;
    phases->exchange->reply.weights_s = 0;
    return move_weights(phases, true) && phases_go_on(phases);
}

bool phases_show(struct phases *phases) {
    return move_weights(phases, false);
}

bool phases_go_on(struct phases *phases) {
    bool ok = true;
    enter(phases, PROFILE_TRAIN);
    range_push("train");
    for (uint32_t i = 0; ok && i < phases->request.epochs_at_once; i++)
        ok = train_epoch(phases);
    range_pop();
    enter(phases, PROFILE_UNTIMED);
    return ok;
}

bool phases_finish(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    if (!move_weights(phases, false))
        return false;
    memset(phases->arrays.predictions, 0xff, phases->job.test_count * sizeof(uint32_t));
    enter(phases, PROFILE_EVALUATE);
    services_enter("in evaluate");
    double start_s = start_clock("evaluate");
    bool ok =
        services_leave(phases->variant->evaluate(phases->context, phases->arrays.predictions));
    reply->evaluate_s = stop_clock(start_s);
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
    phases_release(phases);
    return true;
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
