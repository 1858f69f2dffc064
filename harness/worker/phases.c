#include "worker/phases.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/range.h"
#include "worker/cuda_context.h"
#include "worker/group.h"
#include "worker/launching.h"
#include "worker/loader.h"
#include "worker/profiler.h"
#include "worker/remote.h"
#include "worker/services.h"
#include "worker/stopwatch.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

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
        .count_count = request->request_rows                            ? 0
                       : request->check_count == request->train_samples ? 1
                                                                        : 2,
        .option_values = phases->option_values,
        .ranks = request->ranks,
        .requests = request->request_rows ? &phases->requests.shown : NULL,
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

static bool create(struct phases *phases) {
    phases->job.most_models = phases->variant->together ? phases->request.most_models : 0;
    phases->job.least_models = phases->variant->together ? phases->request.least_models : 0;
    phases->order = memory_zeroed(phases->job.most_models ? phases->job.most_models : 1,
                                  phases->request.train_samples * sizeof *phases->order);
    services_enter("in create");
    bool ok = services_leave(phases->variant->create(&phases->job, &phases->context));
    phases->created = ok || phases->context;
    cuda_context_find();
    return ok;
}

static bool set_up(struct phases *phases) {
    if (!phases->variant) {
        announce_threads(phases->job.threads);
        services_enter("meeting the offload servers");
        if (phases->request.is_remote && !remote_connect(phases->request.compresses))
            return false;
        phases->variant = loader_open(phases->plugin_path, &phases->exchange->description);
    }
    return phases->variant && create(phases);
}

/* The one model of the ordinary hooks. */
static struct group alone(struct phases *phases) {
    struct request *request = &phases->request;
    return (struct group){phases->variant,
                          phases->context,
                          &phases->exchange->reply,
                          phases->arrays.weights.shape,
                          .wave = {1, request->train_samples, request->epochs, false},
                          .arrays = {phases->arrays.weights.w1, &request->rate, &phases->orders,
                                     phases->arrays.epochs},
                          .orders = phases->order,
                          .train_samples = request->train_samples};
}

static bool run_check(struct phases *phases) {
    const struct request *request = &phases->request;
    struct group group = alone(phases);
    bool ok = group_move_weights(&group, SPAN_SET);
    group_blank_weights(&group);
    for (size_t call = 0; ok && call < request->check_calls; call++) {
        struct mlpbench_epoch epoch = {.size = sizeof epoch};
        services_enter("in train_epoch, during the check");
        double start_s = clock_now_s();
        ok = services_leave(phases->variant->train_epoch(
            phases->context, phases->arrays.check_order + call * request->check_count,
            request->check_count, request->check_rate, &epoch));
        phases->exchange->reply.check_call_s = clock_now_s() - start_s;
    }
    return ok && group_move_weights(&group, SPAN_GET);
}

static bool begin(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    phases->request = phases->exchange->request;
    phases->arrays = protocol_arrays(phases->exchange, &phases->request, &phases->dataset);
    describe_job(phases);
    if (phases->job.requests)
        requests_create(&phases->requests, &phases->request, &phases->dataset);
    if (phases->arrays.profile)
        profiler_start(phases->arrays.profile, phases->request.counts);

    stopwatch_start(reply, "setup");
    bool ok = set_up(phases);
    stopwatch_stop(reply, SPAN_SETUP);
    group_enter(reply, PROFILE_UNTIMED);
    cuda_context_uuid(reply->gpu_uuid, sizeof reply->gpu_uuid);
    return ok;
}

static void note_card(const struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    if (!*reply->gpu_uuid) { /* a plugin may load the driver only when it first computes */
        cuda_context_find();
        cuda_context_uuid(reply->gpu_uuid, sizeof reply->gpu_uuid);
    }
    /* A machine's cards are dealt out to its ranks, so rank 0's has the larger share. */
    unsigned cards = cuda_context_card_count(),
             ranks = launching_local_ranks(phases->request.ranks);
    reply->ranks_on_card = cards > 1 ? (ranks + cards - 1) / cards : ranks;
}

bool phases_prepare(struct phases *phases) {
    bool is_set_up = begin(phases);
    if (!is_set_up || phases->job.requests)
        return is_set_up;
    range_push("check");
    bool ok = run_check(phases);
    range_pop();
    note_card(phases);
    return ok && remote_confirm(&phases->exchange->reply);
}

/* What the hooks take is counted from here on. */
static bool start_training(const struct group *group, bool is_first) {
    struct span *spans = group->reply->spans;
    if (is_first)
        spans[SPAN_SET] = spans[SPAN_GET] = (struct span){0};
    bool ok = group_move_weights(group, SPAN_SET);
    if (is_first)
        spans[SPAN_BETWEEN] = (struct span){0};
    return ok;
}

bool phases_train(struct phases *phases) {
    phases->orders = phases->exchange->request.orders;
    phases->epochs_done = 0;
    struct group group = alone(phases);
    return start_training(&group, true) && phases_go_on(phases);
}

bool phases_go_on(struct phases *phases) {
    struct group group = alone(phases);
    uint32_t first = phases->epochs_done;
    phases->epochs_done += phases->request.epochs_at_once;
    return group_train(&group, first, phases->request.epochs_at_once);
}

/* What set_weights does not overwrite, such as padding, may have stopped being finite too. So the
 * next model gets a new context, unless the process can have only one. */
static bool recover(struct phases *phases, const struct group *group) {
    struct weights trained = weights_view(group->shape, group->arrays.weights);
    if (weights_are_finite(&trained) || phases->variant->serve || phases->request.is_remote)
        return true;
    struct span between = group->reply->spans[SPAN_BETWEEN];
    phases_release(phases);
    stopwatch_start(group->reply, "setup");
    bool ok = create(phases);
    stopwatch_stop(group->reply, SPAN_SET_AGAIN);
    group->reply->spans[SPAN_BETWEEN] = between;
    return ok;
}

bool phases_wave(struct phases *phases) {
    const struct wave wave = phases->exchange->request.wave;
    const struct model_arrays *all = &phases->arrays.models;
    bool ok = true, is_joint = phases->variant->together != NULL;
    for (size_t first = 0; ok && first < wave.models; first += is_joint ? wave.models : 1) {
        struct group group = alone(phases);
        group.is_joint = is_joint;
        group.wave = wave;
        group.wave.models = is_joint ? wave.models : 1;
        group.arrays = (struct model_arrays){all->weights + first * phases->arrays.weights.count,
                                             all->rates + first, all->orders + first,
                                             all->epochs + first * wave.epochs};
        ok = start_training(&group, first == 0) && group_train(&group, 0, wave.epochs) &&
             (is_joint || recover(phases, &group));
    }
    return ok;
}

/* A plugin may keep its last copy, as JAX does, which makes a second get_weights free. One straight
 * after set_weights has to copy, and has nothing to compute. */
static bool time_a_fresh_copy(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    double second_s = reply->spans[SPAN_COPY].own_s;
    if (reply->spans[SPAN_GET].own_s < 2 * second_s + PROTOCOL_COLD_COPY_S)
        return true;
    struct weights copy = weights_clone(&phases->arrays.weights);
    struct group group = alone(phases);
    group.arrays.weights = copy.w1;
    bool ok =
        group_move_weights(&group, SPAN_SET_AGAIN) && group_move_weights(&group, SPAN_FRESH_COPY);
    weights_free(&copy);
    return ok;
}

static void note_process(struct reply *reply) {
    /* Harmless, since numbers leave the worker in binary, but worth knowing. */
    const char *locale = setlocale(LC_NUMERIC, NULL);
    if (locale && strcmp(locale, "C") != 0)
        services.report_fact("changed_locale", locale);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    reply->peak_host_bytes = 1024 * (int64_t)usage.ru_maxrss;
}

bool phases_finish(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    memset(phases->arrays.predictions, 0xff, phases->job.test_count * sizeof(uint32_t));
    group_enter(reply, PROFILE_EVALUATE);
    services_enter("in evaluate");
    stopwatch_start(reply, "evaluate");
    bool ok =
        services_leave(phases->variant->evaluate(phases->context, phases->arrays.predictions));
    stopwatch_stop(reply, SPAN_EVALUATE);
    profiler_stop();
    remote_enter(reply, PROFILE_UNTIMED);
    if (!ok)
        return false;

    note_process(reply);
    ok = time_a_fresh_copy(phases);
    phases_release(phases);
    return ok;
}

bool phases_answer(struct phases *phases) {
    struct reply *reply = &phases->exchange->reply;
    struct group group = alone(phases);
    if (!start_training(&group, true))
        return false;
    note_card(phases);
    double helpers_s = stopwatch_helpers_s();
    group_enter(reply, PROFILE_TRAIN);
    bool ok = requests_run(&phases->requests, phases->variant, phases->context,
                           phases->arrays.answers, reply);
    group_enter(reply, PROFILE_UNTIMED);
    profiler_stop();
    reply->spans[SPAN_TRAIN].cpu_s += stopwatch_helpers_s() - helpers_s;
    if (!ok)
        return false;
    note_card(phases);
    note_process(reply);
    phases_release(phases);
    return remote_confirm(reply);
}

void phases_release(struct phases *phases) {
    if (phases->created) {
        services_enter("in destroy");
        phases->variant->destroy(phases->context);
        services_leave(MLPBENCH_OK);
    }
    requests_free(&phases->requests);
    free(phases->order);
    phases->order = NULL;
    phases->context = NULL;
    phases->created = false;
}
