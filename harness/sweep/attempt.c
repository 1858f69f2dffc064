#include "sweep/attempt.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "cell/precision.h"
#include "dataset/loading.h"
#include "results/gpu.h"
#include "sweep/sample_record.h"
#include "sweep/serving.h"
#include "sweep/waves.h"

/* A scheduler that keeps suspending the job would otherwise never let a long sample end. */
enum { MOST_PAUSED_ATTEMPTS = 5 };

void sampler_free(struct sampler *sampler) {
    if (sampler->process.supervisor) {
        sampler->process.limits.started_s = clock_now_s();
        process_end(&sampler->process);
    }
    process_free(&sampler->process);
}

static bool start_worker(struct sampler *sampler, const struct plan_cell *planned,
                         struct error *error) {
    struct process *process = &sampler->process;
    bool fits = sampler->plugin == planned->plugin && sampler->dataset == planned->workload.dataset;
    bool is_launched = planned->plugin->has_ranks || plan_servers(planned) > 0;
    const char *launcher =
        planned->params.launcher ? planned->params.launcher : LAUNCH_USUAL_LAUNCHER;
    struct launch launch = {is_launched ? launcher : NULL,
                            planned->params.ranks + plan_servers(planned),
                            plan_servers(planned) > 0 ? ROLE_SERVER : ROLE_RANK, sampler->tool};
    if (!process->supervisor || !fits || (is_launched && !sampler->tool))
        sampler_free(sampler);
    transcript_clear(&process->transcript);
    process->was_paused = false;
    process->limits = (struct process_limits){clock_now_s(), planned->params.timeout_s,
                                              (double)planned->params.most_memory_bytes,
                                              sampler->tick, sampler->user};
    sampler->plugin = planned->plugin;
    sampler->dataset = planned->workload.dataset;
    return process->supervisor ||
           process_start(process, planned->plugin->path, sampler->dataset,
                         is_launched || sampler->tool ? &launch : NULL, error);
}

static bool write_request(struct attempt *attempt, struct sampler *sampler, struct error *error) {
    const struct plan_cell *planned = attempt->planned;
    const struct workload *workload = attempt->workload;
    const struct check *check = attempt->check;
    struct request request = {
        .precision = precision_named(planned->params.precision),
        .hidden = (uint32_t)workload->shape.hidden,
        .batch = workload->batch,
        .threads = planned->params.threads,
        .ranks = planned->params.ranks,
        .train_samples = workload->train_samples,
        .epochs = workload->epochs,
        .epochs_at_once = workload->models                ? 0
                          : workload->target_accuracy > 0 ? 1
                                                          : workload->epochs,
        .check_calls = check ? check->calls : 0,
        .check_count = check ? check->count : 0,
        .request_rows = workload->request_rows,
        .requests_on_device = workload->requests_on_device,
        .profiles = sampler->profiles,
        .counts = sampler->counts,
        .is_remote = plan_servers(planned) > 0,
        .compresses = planned->params.compresses,
        .rate = workload->rate,
        .check_rate = check ? check->rate : 0,
        .orders = {(uint64_t)g_random_int() << 32 | g_random_int()},
    };
    waves_size(&request, workload, planned->plugin);
    const struct plugin_option *options = planned->plugin->options;
    FOR_EACH (option, options, planned->plugin->option_count) {
        const char *value = plugin_job_value(option, plan_option_value(planned, option), error);
        if (!value)
            return false;
        g_strlcpy(request.option_values[option - options], value, VALUE_BYTES);
    }

    struct shared_memory *memory = &sampler->process.exchange;
    if (!shared_memory_grow(memory, protocol_exchange_bytes(&request, workload->dataset), error))
        return false;
    struct exchange *exchange = memory->bytes;
    exchange->request = request;
    attempt->reply = memset(&exchange->reply, 0, sizeof exchange->reply);
    attempt->arrays = protocol_arrays(exchange, &request, workload->dataset);
    if (!check)
        return true;
    weights_copy(&attempt->arrays.weights, &check->start);
    memcpy(attempt->arrays.check_order, check->order,
           (size_t)check->calls * check->count * sizeof *check->order);
    return true;
}

/* Scores the weights so far. False if another epoch would be of no use. */
static bool falls_short(const struct attempt *attempt, struct check_cache *cache, json_t *scores) {
    const struct workload *workload = attempt->workload;
    struct checksum unused;
    struct score score =
        check_cache_score(cache, &attempt->arrays.weights, workload->dataset, NULL, &unused);
    json_array_append_new(scores,
                          json_pack("{so so}", "test_accuracy", json_from_number(score.accuracy),
                                    "test_loss", json_from_number(score.loss)));
    return score.accuracy < workload->target_accuracy && json_array_size(scores) < workload->epochs;
}

static json_t *read_card(struct reply *reply) {
    return gpu_read_state(PROCESS_TEXT(reply->gpu_uuid), reply->ranks_on_card);
}

static void note_card(json_t *record, struct reply *reply, json_t *before) {
    json_t *after = read_card(reply);
    char *disturbance = gpu_disturbance(before, after);
    json_object_set_new(record, "gpu",
                        json_pack("{so? sO so?}", "uuid", gpu_uuid_of(reply->gpu_uuid), "before",
                                  before, "after", after));
    json_object_set_new(record, "disturbed", json_from_text(disturbance));
    free(disturbance);
}

/* The card is read just outside the clock, so that reading it cannot disturb the time. */
static enum process_outcome train(struct attempt *attempt, struct sampler *sampler, json_t *record,
                                  json_t *scores) {
    struct exchange *exchange = sampler->process.exchange.bytes;
    exchange->request.orders = workload_start(attempt->workload, &attempt->arrays.weights);
    attempt->trained = *attempt->workload;
    json_auto_t *before = read_card(attempt->reply);
    for (enum command next = COMMAND_TRAIN;; next = COMMAND_GO_ON) {
        enum process_outcome outcome = attempt->workload->models
                                           ? waves_train(attempt, &sampler->process)
                                           : process_command(&sampler->process, next);
        if (before)
            note_card(record, attempt->reply, before);
        if (outcome != PROCESS_DONE || attempt->workload->target_accuracy == 0 ||
            !falls_short(attempt, sampler->cache, scores))
            return outcome;
        if (interrupt_signal())
            return PROCESS_INTERRUPTED;
    }
}

static enum process_outcome end_early(struct process *process) {
    return process_end(process) == PROCESS_RESTARTED ? PROCESS_RESTARTED : PROCESS_DONE;
}

/* After the last command. The attempt gets the record, if all went well. */
static enum process_outcome end_well(struct attempt *attempt, struct sampler *sampler,
                                     json_t *record, enum process_outcome outcome) {
    struct process *process = &sampler->process;
    if (outcome == PROCESS_DONE && (!sampler->reuses_workers || process->role))
        outcome = process_end(process);
    if (outcome != PROCESS_DONE)
        return outcome;
    plugin_note_loaded(attempt->planned->plugin, process->exchange.bytes);
    measures_set(record, MEASURE_WALL_S, clock_now_s() - process->limits.started_s);
    attempt->record = json_incref(record);
    return outcome;
}

static enum process_outcome run_phases(struct attempt *attempt, struct sampler *sampler,
                                       json_t *record) {
    struct process *process = &sampler->process;
    enum process_outcome outcome = process_command(process, COMMAND_PREPARE);
    if (outcome != PROCESS_DONE)
        return outcome;
    attempt->checked = check_judge(attempt->check, &attempt->arrays.weights,
                                   precision_named(attempt->planned->params.precision));
    bool is_wrong = !attempt->checked.passed && !attempt->reply->departure[0];
    if (attempt->goal == ATTEMPT_CHECK_ONLY || (attempt->goal != ATTEMPT_TRAIN && is_wrong))
        return end_early(process);
    json_auto_t *scores = json_array();
    outcome = train(attempt, sampler, record, scores);
    if (attempt->has_failed_model)
        return end_early(process);
    if (outcome == PROCESS_DONE)
        outcome = process_command(process, COMMAND_FINISH);
    outcome = end_well(attempt, sampler, record, outcome);
    if (attempt->record)
        sample_record_fill(attempt, scores, sampler->cache);
    return outcome;
}

static enum process_outcome answer_requests(struct attempt *attempt, struct sampler *sampler,
                                            json_t *record) {
    enum process_outcome outcome = serving_run(attempt, &sampler->process);
    json_auto_t *after = outcome == PROCESS_DONE ? read_card(attempt->reply) : NULL;
    if (after)
        note_card(record, attempt->reply, after);
    outcome = end_well(attempt, sampler, record, outcome);
    if (attempt->record)
        serving_record(attempt);
    return outcome;
}

static bool try_once(struct attempt *attempt, struct sampler *sampler, struct error *error) {
    const struct plan_cell *planned = attempt->planned;
    const struct cell_params *params = &planned->params;
    struct loading loading = {params->load == LOAD_MMAP,
                              params->load || params->load_threads > 1 ? params->load_threads : 0};
    json_auto_t *record = json_pack("{sn ss}", "round", "started", clock_stamp_now().text);
    double load_s;
    if (!loading_time(loading, planned->workload.dataset, &load_s, error) ||
        !plugin_is_unchanged(planned->plugin, error) || !start_worker(sampler, planned, error) ||
        !write_request(attempt, sampler, error))
        return false;
    measures_set(record, MEASURE_LOAD_S, load_s);
    attempt->outcome = (attempt->check ? run_phases : answer_requests)(attempt, sampler, record);
    sampler->is_put_off = attempt->outcome == PROCESS_MACHINE_FAULT;
    return !sampler->is_put_off || error_set(error, "%s", sampler->process.reason.text);
}

bool attempt_make(struct attempt *attempt, struct sampler *sampler, struct error *error) {
    if (sampler->tool) { /* a pause spoils no time here, and a debugger may start its worker anew */
        bool ok;
        do
            ok = try_once(attempt, sampler, error);
        while (ok && attempt->outcome == PROCESS_RESTARTED);
        return ok;
    }
    for (int made = 0; made < MOST_PAUSED_ATTEMPTS; made++) {
        int pauses = interrupt_pauses();
        if (!try_once(attempt, sampler, error))
            return false;
        if (interrupt_signal() || (!sampler->process.was_paused && interrupt_pauses() == pauses))
            return true;
        attempt_free(attempt);
    }
    sampler->is_put_off = true;
    return error_set(error, "it was stopped and continued in %d attempts running",
                     MOST_PAUSED_ATTEMPTS);
}

void attempt_free(struct attempt *attempt) {
    json_decref(attempt->record);
    attempt->record = NULL;
    attempt->has_failed_model = false;
    training_free(&attempt->training);
    models_free(&attempt->models);
    weights_free(&attempt->served);
}
