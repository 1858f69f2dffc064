#include "sweep/sample.h"

#include "base/interrupt.h"
#include "cell/precision.h"
#include "cell/record.h"
#include "check/after_clock.h"
#include "check/signs.h"
#include "sweep/model_verdicts.h"
#include "sweep/sample_record.h"

#include <math.h>

struct taking {
    struct sampler *sampler;
    const struct cell *cell;
    struct attempt timed;
    struct taken_sample *sample;
    struct error *error;
};

static void set_member(const struct taking *taking, const char *name, json_t *value) {
    json_object_set_new(taking->sample->members, name, value);
}

static void end_cell(const struct taking *taking, enum cell_status status, const char *reason) {
    json_object_update_new(taking->sample->members, record_status(status, reason));
    if (taking->timed.workload->models) /* none of their scores stands */
        set_member(taking, "models", json_array());
}

/* For a worker that did not finish. `when` may be empty. */
static void lose_cell(const struct taking *taking, enum process_outcome outcome, const char *when) {
    const struct process *process = &taking->sampler->process;
    const char *report = transcript_report(&process->transcript);
    end_cell(taking, process_status(outcome), intern_join(when, ", ", process->reason.text));
    if (report && outcome != PROCESS_DECLINED) {
        g_autofree char *text = g_utf8_make_valid(report, -1);
        set_member(taking, "sanitizer_report", json_string(text));
    }
}

static bool goes_on(const struct taking *taking) {
    return !json_object_get(taking->sample->members, "status") && !interrupt_signal();
}

/* A cell's first sample may move on to another draw of the check, provided that it is as sharp as
 * the first. Later samples must pass the draw that the first one passed, but for a slight miss. */
static bool deserves_another_draw(const struct taking *taking, unsigned draw) {
    const struct attempt *timed = &taking->timed;
    if (timed->outcome != PROCESS_DONE || timed->record || timed->checked.conclusive ||
        draw + 1 >= CHECK_DRAWS || (taking->cell->sample_count > 0 && !timed->checked.is_slight))
        return false;
    return !check_is_sharp(timed->check) ||
           check_is_sharp(check_cache_draw(taking->sampler->cache, timed->workload, draw + 1));
}

/* False unless the worker finished. */
static bool note_outcome(const struct taking *taking) {
    const struct attempt *timed = &taking->timed;
    if (timed->outcome != PROCESS_DONE) {
        lose_cell(taking, timed->outcome, "");
        return false;
    }
    set_member(taking, "facts", sample_record_facts(timed->reply));
    if (timed->reply->departure[0])
        set_member(taking, "departure", json_string(PROCESS_TEXT(timed->reply->departure)));
    taking->sample->profile = timed->arrays.profile;
    taking->sample->used_gpu = timed->reply->gpu_uuid[0];
    if (timed->record && taking->sampler->keeps_weights)
        taking->sample->weights = weights_clone(&timed->arrays.weights);
    return true;
}

static bool take_timed(struct taking *taking) {
    struct attempt *timed = &taking->timed;
    unsigned draw = taking->cell->check_draw % CHECK_DRAWS;
    for (;; draw++) {
        timed->check = check_cache_draw(taking->sampler->cache, timed->workload, draw);
        if (!attempt_make(timed, taking->sampler, taking->error))
            return false;
        if (interrupt_signal() || !deserves_another_draw(taking, draw))
            break;
    }
    if (!note_outcome(taking))
        return true;
    const struct check_outcome *checked = &timed->checked;
    set_member(taking, "check_before",
               json_pack("{si sb so so ss? so}", "draw", draw, "sharp",
                         check_is_sharp(timed->check), "error", json_from_number(checked->error),
                         "bound", json_from_number(checked->bound), "seen_precision",
                         precision_name(checked->seen_precision), "fault",
                         json_from_text(checked->passed ? NULL : checked->reason)));
    if (!timed->record)
        end_cell(taking, CELL_WRONG, intern_format("before the clock, %s", checked->reason));
    return true;
}

/* Keeps the judgement as the cell's member `name`, and ends the cell if it is a fault. */
static struct after_clock judge(const struct taking *taking, const struct attempt *attempt,
                                const char *name, const char *when) {
    const char *own_fault = sample_record_fault(attempt->record, attempt->workload);
    bool departs = attempt->reply->departure[0];
    struct suspect suspect = {&attempt->trained, &attempt->training,
                              precision_named(attempt->planned->params.precision),
                              taking->timed.checked.shrinkage, !departs && !own_fault};
    model_verdicts_expect(attempt, taking->sampler->cache);
    struct after_clock judged = after_clock_judge(taking->sampler->cache, &suspect);
    const char *fault = judged.diverges
                            ? "the fp64 reference diverges at this rate; lower learning_rate"
                        : own_fault ? own_fault
                                    : judged.fault;
    if (fault && !judged.diverges && attempt->workload->models)
        fault = intern_format(
            "in %s, %s", models_name(attempt->workload, attempt->models.picks[PICK_BEST].model),
            fault);
    if (!fault && !departs)
        fault = model_verdicts_find_fault(attempt, taking->sampler->cache, suspect);
    set_member(taking, name,
               json_pack("{ss so so ss?}", "against",
                         judged.was_widened ? "perturbed reference" : "reference", "distance",
                         json_from_number(judged.distance), "bound", json_from_number(judged.bound),
                         "fault", fault));
    if (fault && !departs)
        end_cell(taking, judged.diverges ? CELL_DIVERGED : CELL_WRONG,
                 judged.diverges ? fault : intern_format("%s, %s", when, fault));
    return judged;
}

/* An untimed run that tests the cell. A plugin may decline its workload, but not fail in it. */
static bool make_extra(const struct taking *taking, struct attempt *extra, const char *when) {
    if (!attempt_make(extra, taking->sampler, taking->error))
        return false;
    if (!extra->record && extra->outcome != PROCESS_DECLINED)
        lose_cell(taking, extra->outcome, when);
    return true;
}

static double epoch_seconds(const struct attempt *attempt) {
    return measures_get(attempt->record, MEASURE_TRAIN_S) /
           (double)outcome_epochs(&attempt->training.outcome);
}

static bool run_calmly(const struct taking *taking) {
    const struct attempt *timed = &taking->timed;
    struct check_cache *cache = taking->sampler->cache;
    struct workload calm =
        after_clock_calm(timed->workload, epoch_seconds(timed) / timed->workload->train_samples);
    const char *when =
        intern_format("in an untimed run at rate %.3g on %u rows", calm.rate, calm.train_samples);
    AUTO(attempt_free)
    struct attempt extra = {timed->planned, &calm, check_cache_draw(cache, &calm, 0),
                            .goal = ATTEMPT_TRAIN};
    after_clock_expect(cache, &calm, precision_named(timed->planned->params.precision), true);
    set_member(taking, "check_calm", json_object());
    bool ok = make_extra(taking, &extra, when);
    if (extra.record)
        judge(taking, &extra, "check_calm", when);
    return ok;
}

/* A sample that is far faster than the cell was seen to be may have resumed from a file. A seed
 * that the plugin has never met decides, since the earlier time may have been the odd one. */
static bool try_unseen_seed(const struct taking *taking, double check_epoch_s, const char **sign) {
    const struct attempt *timed = &taking->timed;
    const struct cell *cell = taking->cell;
    double expected_s = cell->unseen_epoch_s > 0 ? cell->unseen_epoch_s
                        : cell->sample_count > 0 ? cell->samples->measures[MEASURE_TRAIN_S] /
                                                       (double)MAX(1, cell->samples->epoch_count)
                                                 : check_epoch_s;
    if (!signs_is_too_fast(epoch_seconds(timed), expected_s))
        return true;
    struct workload unseen = *timed->workload;
    unseen.seed ^= (uint64_t)g_random_int_range(1, INT32_MAX) << 20;
    AUTO(attempt_free)
    struct attempt extra = {timed->planned, &unseen, timed->check, .goal = ATTEMPT_TRAIN};
    bool ok = make_extra(taking, &extra, "in an untimed run on another seed");
    if (!extra.record)
        return ok;
    *sign = signs_in_unseen_run(epoch_seconds(timed), epoch_seconds(&extra),
                                json_equal(json_object_get(timed->record, "weights_checksum"),
                                           json_object_get(extra.record, "weights_checksum")));
    if (!*sign)
        set_member(taking, "check_unseen", json_pack("{sf}", "epoch_s", epoch_seconds(&extra)));
    return true;
}

static void weigh(const struct taking *taking, const char *sign) {
    struct taken_sample *sample = taking->sample;
    sample->is_set_aside = sign != NULL;
    sample->is_in_doubt = sign || taking->cell->doubt > 1;
    if (!sign)
        return;
    json_object_set_new(taking->timed.record, "disturbed", json_string(sign));
    json_object_set_new(taking->timed.record, "set_aside", json_true());
    sampler_free(taking->sampler);
    if (taking->cell->doubt + 1 >= SIGNS_TO_CONVICT)
        end_cell(
            taking, CELL_WRONG,
            intern_format("%s; %d fresh processes showed such a sign", sign, SIGNS_TO_CONVICT));
}

static bool check_clock(const struct taking *taking) {
    const struct attempt *timed = &taking->timed;
    const char *sign =
        signs_in_reply(timed->reply, timed->planned->params.threads, timed->training.update.count);
    double check_epoch_s = timed->reply->check_call_s / timed->check->count *
                           timed->workload->train_samples *
                           (double)MAX(1, timed->workload->model_count);
    if (!sign && !try_unseen_seed(taking, check_epoch_s, &sign))
        return false;
    weigh(taking, sign);
    return true;
}

static bool check_timed(const struct taking *taking) {
    const struct attempt *timed = &taking->timed;
    const struct sampler *sampler = taking->sampler;
    struct after_clock judged = judge(taking, timed, "check_after", "after the clock");
    measures_set(timed->record, MEASURE_DISTANCE, judged.distance);
    if (timed->workload->models && (goes_on(taking) || judged.diverges))
        set_member(taking, "models", model_verdicts_describe(timed));
    if (!goes_on(taking) || timed->reply->departure[0] || sampler->profiles)
        return true;
    if (!sampler->tool && !check_clock(taking))
        return false;
    return taking->sample->is_set_aside || !goes_on(taking) || taking->cell->had_calm_run ||
           sampler->skips_calm_run || !after_clock_is_blunt(&judged, timed->workload) ||
           run_calmly(taking);
}

static bool take_requests(struct taking *taking) {
    const struct attempt *timed = &taking->timed;
    const struct sampler *sampler = taking->sampler;
    if (!attempt_make(&taking->timed, taking->sampler, taking->error))
        return false;
    if (!note_outcome(taking) || timed->reply->departure[0])
        return true;
    if (timed->answer_fault)
        end_cell(taking, CELL_WRONG, timed->answer_fault);
    else if (!sampler->tool && !sampler->profiles)
        weigh(taking, signs_in_reply(timed->reply, timed->planned->params.threads, 0));
    return true;
}

bool sampler_take(struct sampler *sampler, const struct plan_cell *planned, const struct cell *cell,
                  struct taken_sample *sample, struct error *error) {
    *sample = (struct taken_sample){.members = json_object()};
    struct taking taking = {sampler,
                            cell,
                            {planned, &planned->workload, .goal = ATTEMPT_TRAIN_IF_RIGHT},
                            sample,
                            error};
    check_cache_trim(sampler->cache);
    bool ok = planned->workload.request_rows
                  ? take_requests(&taking)
                  : take_timed(&taking) && (!goes_on(&taking) || check_timed(&taking));
    sample->record = json_incref(taking.timed.record);
    attempt_free(&taking.timed);
    /* An interrupt cuts the checks short, so nothing counts after one. */
    if (!ok || interrupt_signal()) {
        json_decref(sample->members);
        json_decref(sample->record);
        weights_free(&sample->weights);
        *sample = (struct taken_sample){0};
    }
    return ok;
}

void sample_conclude(struct taken_sample *sample) {
    const char *departure = json_get_text(sample->members, "departure", NULL);
    json_object_update_missing_new(sample->members,
                                   record_status(departure ? CELL_DEPARTS : CELL_OK, departure));
}

bool sample_add_to(struct cell *cell, const struct plan_cell *planned, struct check_cache *cache,
                   double *time_s, struct error *error) {
    *time_s = NAN;
    struct taken_sample sample;
    do {
        AUTO(sampler_free) struct sampler sampler = {.cache = cache};
        bool ok = sampler_take(&sampler, planned, cell, &sample, error);
        if (!sample.members)
            return ok;
        sample_conclude(&sample);
        record_update(cell->record, sample.members, sample.record);
        json_decref(sample.members);
        json_decref(sample.record);
        record_read_outcome(cell);
    } while (sample.is_in_doubt && cell->status == CELL_OK);
    if (cell_is_timed(cell))
        *time_s = cell->samples[cell->sample_count - 1].measures[cell_time(cell)];
    return true;
}
