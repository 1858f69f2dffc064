#include "sweep/waves.h"

#include "base/interrupt.h"
#include "cell/precision.h"

/* For a wave's weights and orders. It holds 1,024 of the default network. */
#define MOST_WAVE_BYTES 1.25e9

/* Enough to keep the cores busy with checking, where larger waves would train no faster. */
enum { MOST_MODELS_IN_TURN = 64 };

struct waves {
    struct attempt *attempt;
    struct process *process;
    struct models_wave wave;
    struct reply timed; /* its spans are the sums over the timed waves */
};

static size_t divide_up(size_t count, size_t by) {
    return by > 0 ? (count + by - 1) / by : 0;
}

void waves_size(struct request *request, const struct workload *workload,
                const struct plugin *plugin) {
    double bytes = (double)weights_count(workload->shape) * sizeof(double) +
                   (double)workload->train_samples * sizeof(uint32_t) +
                   (double)workload->epochs * sizeof(struct epoch_record);
    size_t room = (size_t)MAX(1, MOST_WAVE_BYTES / bytes);
    size_t waves = divide_up(workload->model_count,
                             plugin->has_together ? room : MIN(room, MOST_MODELS_IN_TURN));
    request->most_models = (uint32_t)divide_up(workload->model_count, waves);
    request->least_models = waves ? (uint32_t)(workload->model_count / waves) : 0;
}

static enum process_outcome run(const struct waves *waves, struct wave wave) {
    struct exchange *exchange = waves->process->exchange.bytes;
    exchange->request.wave = wave;
    exchange->reply.spans[SPAN_TRAIN] = exchange->reply.spans[SPAN_COPY] = (struct span){0};
    exchange->reply.gets = 0;
    exchange->reply.weights_changed = false;
    return interrupt_signal() ? PROCESS_INTERRUPTED : process_command(waves->process, COMMAND_WAVE);
}

static enum process_outcome check_wave(const struct waves *waves) {
    struct attempt *attempt = waves->attempt;
    const struct models_wave *wave = &waves->wave;
    const struct check *base = attempt->check;
    g_autofree struct check_outcome *outcomes = memory_zeroed(wave->count, sizeof *outcomes);
    const struct check_outcome *failed = outcomes;
    bool is_enforced = attempt->goal == ATTEMPT_TRAIN_IF_RIGHT && !attempt->reply->departure[0];
    for (unsigned draw = 0; failed && draw < MODELS_CHECK_DRAWS; draw++) {
        models_draw_checks(wave, base, draw);
        enum process_outcome outcome =
            run(waves, (struct wave){(uint32_t)wave->count, base->count, base->calls, true});
        if (outcome != PROCESS_DONE || !is_enforced) /* it is still the warm-up */
            return outcome;
        failed = models_judge_checks(wave, base, draw,
                                     precision_named(attempt->planned->params.precision), outcomes);
    }
    if (failed) {
        attempt->checked = *failed;
        attempt->checked.conclusive = attempt->has_failed_model = true;
        g_snprintf(attempt->checked.reason, sizeof failed->reason, "in %s, %s",
                   models_name(wave->workload, wave->first + (size_t)(failed - outcomes)),
                   failed->reason);
    }
    return PROCESS_DONE;
}

static const enum span_kind summed[] = {SPAN_SET, SPAN_GET, SPAN_COPY, SPAN_BETWEEN, SPAN_TRAIN};

static enum process_outcome train_wave(struct waves *waves, double *epoch_s) {
    const struct models_wave *wave = &waves->wave;
    const struct workload *workload = wave->workload;
    const struct reply *reply = waves->attempt->reply;
    models_start(wave);
    enum process_outcome outcome =
        run(waves,
            (struct wave){(uint32_t)wave->count, workload->train_samples, workload->epochs, false});
    if (outcome != PROCESS_DONE)
        return outcome;
    FOR_EACH (kind, summed, COUNT_OF(summed)) {
        waves->timed.spans[*kind].wall_s += reply->spans[*kind].wall_s;
        waves->timed.spans[*kind].cpu_s += reply->spans[*kind].cpu_s;
        waves->timed.spans[*kind].own_s += reply->spans[*kind].own_s;
    }
    waves->timed.gets += reply->gets;
    waves->timed.weights_changed |= reply->weights_changed;
    for (size_t i = 0; i < wave->count * workload->epochs; i++)
        epoch_s[i % workload->epochs] += wave->arrays.epochs[i].seconds;
    models_review(&waves->attempt->models, wave);
    return interrupt_signal() ? PROCESS_INTERRUPTED : PROCESS_DONE;
}

static enum process_outcome hand_over_best(const struct waves *waves, const double *epoch_s) {
    struct attempt *attempt = waves->attempt;
    const struct pick *best = &attempt->models.picks[PICK_BEST];
    weights_copy(&attempt->arrays.weights, &best->weights);
    enum process_outcome outcome = process_command(waves->process, COMMAND_TRAIN);
    weights_copy(&attempt->arrays.weights, &best->weights);
    attempt->trained = workload_of_model(attempt->workload, best->model);
    for (size_t i = 0; i < attempt->trained.epochs; i++) {
        const double *means = outcome_epoch(&best->training.outcome, i);
        attempt->arrays.epochs[i] =
            (struct epoch_record){means[OUTCOME_LOSS], means[OUTCOME_ACCURACY], epoch_s[i]};
    }
    FOR_EACH (kind, summed, COUNT_OF(summed))
        attempt->reply->spans[*kind] = waves->timed.spans[*kind];
    attempt->reply->gets = waves->timed.gets;
    attempt->reply->weights_changed = waves->timed.weights_changed;
    return outcome;
}

enum process_outcome waves_train(struct attempt *attempt, struct process *process) {
    const struct workload *workload = attempt->workload;
    struct waves waves = {attempt, process, .wave = {workload, attempt->arrays.models, 0, 0}};
    struct models_wave *wave = &waves.wave;
    struct request sized;
    waves_size(&sized, workload, attempt->planned->plugin);
    g_autofree double *epoch_s = memory_zeroed(workload->epochs, sizeof *epoch_s);
    models_free(&attempt->models);
    attempt->models = models_create(workload);
    for (size_t left = divide_up(workload->model_count, sized.most_models); left > 0; left--) {
        wave->first += wave->count;
        wave->count = divide_up(workload->model_count - wave->first, left);
        enum process_outcome outcome = check_wave(&waves);
        if (outcome == PROCESS_DONE && !attempt->has_failed_model)
            outcome = train_wave(&waves, epoch_s);
        if (outcome != PROCESS_DONE || attempt->has_failed_model)
            return outcome;
    }
    return hand_over_best(&waves, epoch_s);
}
