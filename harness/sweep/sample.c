#include "sweep/sample.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "cell/precision.h"
#include "cell/record.h"
#include "dataset/loading.h"
#include "results/gpu.h"
#include "sweep/sample_record.h"

/* A scheduler that keeps suspending the job would otherwise never let a long sample end. */
enum { MOST_PAUSED_ATTEMPTS = 5 };

/* One worker's go at one sample. */
struct attempt {
    struct sampler *sampler;
    const struct plan_cell *planned;
    struct memo *memo;
    const struct check *check;
    struct exchange *exchange;
    struct exchange_arrays arrays;
    struct check_outcome checked;
    bool is_wrong; /* it failed the check, and does not declare that it departs */
    double load_s;
    json_t *record;
    json_t *scores; /* after each epoch, if there is a target */
};

static bool start_worker(struct sampler *sampler, const struct plan_cell *planned,
                         struct error *error) {
    struct process *process = &sampler->process;
    bool fits = sampler->plugin == planned->plugin && sampler->dataset == planned->workload.dataset;
    bool is_launched = planned->plugin->has_ranks || plan_servers(planned) > 0;
    struct launch launch = {planned->params.launcher ? planned->params.launcher
                                                     : LAUNCH_USUAL_LAUNCHER,
                            planned->params.ranks + plan_servers(planned),
                            plan_servers(planned) > 0 ? ROLE_SERVER : ROLE_RANK};
    if (!process->supervisor || !fits || is_launched)
        sampler_free(sampler);
    process->output_bytes = 0;
    process->was_paused = false;
    process->limits = (struct process_limits){clock_now_s(), planned->params.timeout_s,
                                              (double)planned->params.most_memory_bytes,
                                              sampler->tick, sampler->user};
    sampler->plugin = planned->plugin;
    sampler->dataset = planned->workload.dataset;
    return process->supervisor || process_start(process, planned->plugin->path, sampler->dataset,
                                                is_launched ? &launch : NULL, error);
}

static bool write_request(struct attempt *attempt, struct error *error) {
    const struct plan_cell *planned = attempt->planned;
    const struct workload *workload = &planned->workload;
    const struct check *check = attempt->check;
    struct request request = {
        .precision = precision_named(planned->params.precision),
        .hidden = (uint32_t)workload->shape.hidden,
        .batch = workload->batch,
        .threads = planned->params.threads,
        .ranks = planned->params.ranks,
        .train_samples = workload->train_samples,
        .epochs = workload->epochs,
        .epochs_at_once = workload->target_accuracy > 0 ? 1 : workload->epochs,
        .check_calls = check->calls,
        .check_count = check->count,
        .profiles = attempt->sampler->profiles,
        .is_remote = plan_servers(planned) > 0,
        .compresses = planned->params.compresses,
        .rate = workload->rate,
        .check_rate = check->rate,
    };
    const struct plugin_option *options = planned->plugin->options;
    FOR_EACH (option, options, planned->plugin->option_count) {
        const char *value = plugin_job_value(option, plan_option_value(planned, option), error);
        if (!value)
            return false;
        g_strlcpy(request.option_values[option - options], value, VALUE_BYTES);
    }

    struct shared_memory *memory = &attempt->sampler->process.exchange;
    if (!shared_memory_grow(memory, protocol_exchange_bytes(&request, workload->dataset), error))
        return false;
    attempt->exchange = memory->bytes;
    attempt->exchange->request = request;
    memset(&attempt->exchange->reply, 0, sizeof attempt->exchange->reply);
    attempt->arrays = protocol_arrays(attempt->exchange, &request, workload->dataset);
    weights_copy(&attempt->arrays.weights, &check->start);
    memcpy(attempt->arrays.check_order, check->order,
           (size_t)check->calls * check->count * sizeof *check->order);
    return true;
}

/* Scores the weights so far. Sets *is_over if another epoch would be of no use. */
static enum process_outcome score_epoch(struct attempt *attempt, bool *is_over) {
    const struct workload *workload = &attempt->planned->workload;
    enum process_outcome outcome = process_command(&attempt->sampler->process, COMMAND_SHOW);
    if (outcome != PROCESS_DONE)
        return outcome;
    struct checksum unused;
    struct score score =
        memo_score(attempt->memo, &attempt->arrays.weights, workload->dataset, NULL, &unused);
    json_array_append_new(attempt->scores,
                          json_pack("{so so}", "test_accuracy", json_from_number(score.accuracy),
                                    "test_loss", json_from_number(score.loss)));
    *is_over = !(score.accuracy < workload->target_accuracy) ||
               json_array_size(attempt->scores) == workload->epochs;
    return interrupt_signal() ? PROCESS_INTERRUPTED : PROCESS_DONE;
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
static enum process_outcome train(struct attempt *attempt) {
    struct exchange *exchange = attempt->exchange;
    const struct workload *workload = &attempt->planned->workload;
    exchange->request.orders = workload_start(workload, &attempt->arrays.weights);
    json_t *before = read_card(&exchange->reply);
    enum process_outcome outcome = PROCESS_DONE;
    bool is_over = false;
    for (enum command next = COMMAND_TRAIN; outcome == PROCESS_DONE && !is_over;
         next = COMMAND_GO_ON) {
        outcome = process_command(&attempt->sampler->process, next);
        if (before)
            note_card(attempt->record, &exchange->reply, before);
        is_over = true;
        if (outcome == PROCESS_DONE && workload->target_accuracy > 0)
            outcome = score_epoch(attempt, &is_over);
    }
    json_decref(before);
    return outcome;
}

static enum process_outcome run_phases(struct attempt *attempt) {
    struct process *process = &attempt->sampler->process;
    enum process_outcome outcome = process_command(process, COMMAND_PREPARE);
    if (outcome != PROCESS_DONE)
        return outcome;
    attempt->checked = check_judge(attempt->check, &attempt->arrays.weights,
                                   precision_named(attempt->planned->params.precision));
    measures_set(attempt->record, MEASURE_CHECK_ERROR, attempt->checked.error);
    attempt->is_wrong = !attempt->checked.passed && !attempt->exchange->reply.departure[0];
    if (attempt->is_wrong) {
        process_end(process);
        return PROCESS_DONE;
    }
    outcome = train(attempt);
    if (outcome == PROCESS_DONE)
        outcome = process_command(process, COMMAND_FINISH);
    if (outcome == PROCESS_DONE && (!attempt->sampler->reuses_workers || process->role))
        outcome = process_end(process);
    return outcome;
}

static json_t *describe_check(const struct attempt *attempt, unsigned draw) {
    const struct check_outcome *checked = &attempt->checked;
    return json_pack("{si sb so so so}", "draw", draw, "sharp", check_is_sharp(attempt->check),
                     "error", json_from_number(checked->error), "bound",
                     json_from_number(checked->bound), "fault",
                     json_from_text(checked->passed ? NULL : checked->reason));
}

static void conclude(struct attempt *attempt, enum process_outcome outcome, unsigned draw,
                     struct taken_sample *sample) {
    struct process *process = &attempt->sampler->process;
    struct reply *reply = &attempt->exchange->reply;
    if (outcome != PROCESS_DONE) {
        sample->members = record_status(process_status(outcome), process->reason.text);
        return;
    }
    sample->members = json_pack("{so so}", "facts", sample_record_facts(reply), "check_before",
                                describe_check(attempt, draw));
    if (attempt->is_wrong) {
        json_object_update_new(sample->members,
                               record_status(CELL_WRONG, intern_format("before the clock, %s",
                                                                       attempt->checked.reason)));
        return;
    }
    if (reply->departure[0])
        json_object_set_new(sample->members, "departure",
                            json_string(PROCESS_TEXT(reply->departure)));
    measures_set(attempt->record, MEASURE_WALL_S, clock_now_s() - process->limits.started_s);
    measures_set(attempt->record, MEASURE_LOAD_S, attempt->load_s);
    sample_record_fill(attempt->record, reply, &attempt->arrays, attempt->scores,
                       &attempt->planned->workload, attempt->memo);
    sample->record = json_incref(attempt->record);
    sample->profile = attempt->arrays.profile;
    sample->used_gpu = reply->gpu_uuid[0];
}

/* A cell's first sample may move on to another draw of the check, provided that it is as sharp as
 * the first. Later samples must pass the draw that the first one passed. */
static bool deserves_another_draw(const struct attempt *attempt, const struct cell *cell,
                                  unsigned draw) {
    if (!attempt->is_wrong || attempt->checked.conclusive || draw + 1 >= CHECK_DRAWS ||
        cell->sample_count > 0)
        return false;
    return !check_is_sharp(attempt->check) ||
           check_is_sharp(memo_check(attempt->memo, &attempt->planned->workload, draw + 1));
}

/* PROCESS_INTERRUPTED also if no worker can be started, which clears *ok. */
static enum process_outcome make_attempt(struct attempt *attempt, bool *ok, struct error *error) {
    const struct plan_cell *planned = attempt->planned;
    const struct cell_params *params = &planned->params;
    struct loading loading = {params->load == LOAD_MMAP,
                              params->load || params->load_threads > 1 ? params->load_threads : 0};
    *ok = loading_time(loading, planned->workload.dataset, &attempt->load_s, error) &&
          plugin_is_unchanged(planned->plugin, error) &&
          start_worker(attempt->sampler, planned, error) && write_request(attempt, error);
    enum process_outcome outcome = *ok ? run_phases(attempt) : PROCESS_INTERRUPTED;
    /* An interrupt cuts the drawing of a check short, so no failure counts after one. */
    return attempt->is_wrong && interrupt_signal() ? PROCESS_INTERRUPTED : outcome;
}

bool sampler_take(struct sampler *sampler, const struct plan_cell *planned, const struct cell *cell,
                  struct memo *memo, struct taken_sample *sample, struct error *error) {
    *sample = (struct taken_sample){0};
    unsigned draw = cell->check_draw % CHECK_DRAWS, paused = 0;
    bool ok = true;
    while (ok && !sample->members && !interrupt_signal()) {
        struct attempt attempt = {.sampler = sampler,
                                  .planned = planned,
                                  .memo = memo,
                                  .check = memo_check(memo, &planned->workload, draw),
                                  .scores = json_array()};
        attempt.record = json_pack("{sn ss}", "round", "started", clock_stamp_now().text);
        int pauses = interrupt_pauses();
        enum process_outcome outcome = make_attempt(&attempt, &ok, error);
        bool was_paused = sampler->process.was_paused || interrupt_pauses() != pauses;
        bool counts = outcome != PROCESS_INTERRUPTED;
        sampler->is_put_off = outcome == PROCESS_MACHINE_FAULT ||
                              (counts && was_paused && ++paused == MOST_PAUSED_ATTEMPTS);
        if (outcome == PROCESS_MACHINE_FAULT)
            ok = error_set(error, "%s", sampler->process.reason.text);
        else if (sampler->is_put_off)
            ok = error_set(error, "it was stopped and continued in %u attempts running", paused);
        else if (counts && !was_paused && deserves_another_draw(&attempt, cell, draw))
            draw++;
        else if (counts && !was_paused)
            conclude(&attempt, outcome, draw, sample);
        json_decref(attempt.record);
        json_decref(attempt.scores);
    }
    return ok;
}

void sampler_free(struct sampler *sampler) {
    if (sampler->process.supervisor) {
        sampler->process.limits.started_s = clock_now_s();
        process_end(&sampler->process);
    }
    process_free(&sampler->process);
}
