#include "sweep/rounds.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/result.h"
#include "sweep/profile_record.h"
#include "sweep/sample.h"
#include "sweep/sample_record.h"
#include "sweep/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this, checks are drawn again for each sample instead of being kept. */
#define MOST_MEMO_BYTES ((size_t)1 << 30)

/* Room in the journal for one entry: enough for the most facts and metrics, and for each epoch. */
enum { ENTRY_BYTES = 1 << 16, ENTRY_BYTES_PER_EPOCH = 192, PROFILE_BYTES = 1 << 20 };

struct cell_state {
    json_t *cell;
    const struct plan_cell *planned;
    struct group *group;
    struct cell_state *next_in_group;
    size_t samples;
    double spent_s;
    bool sampling, is_put_off;
};

/* The cells of one workload. They are judged together once none needs more samples. */
struct group {
    struct cell_state *first;
    size_t size, sampling;
    struct memo memo;
};

struct rounds {
    struct store *store;
    const struct rounds_options *options;
    struct cell_state *cells, *current;
    struct group *groups;
    size_t cell_count, group_count, memo_bytes;
    struct sampler sampler;
    struct rounds_progress progress;
    size_t put_off_count;
    struct error first_fault;
};

static void tell(const struct rounds *rounds, enum rounds_event event) {
    rounds->options->observe(rounds->options->user, rounds, event, rounds->current->cell);
}

static void tell_tick(void *rounds) {
    tell(rounds, ROUNDS_TICK);
}

static void tell_reference(void *rounds) {
    tell(rounds, ROUNDS_REFERENCE);
}

static struct group *group_for(struct rounds *rounds, json_t *known,
                               const struct workload *workload) {
    char *key = text_format("%s %zu %u %u %u %a %a %llu", workload->dataset->checksum.hex,
                            workload->shape.hidden, workload->batch, workload->epochs,
                            workload->train_samples, workload->rate, workload->target_accuracy,
                            (unsigned long long)workload->seed);
    struct group *group = &rounds->groups[json_number_key(known, key)];
    rounds->group_count = json_object_size(known);
    free(key);
    return group;
}

/* Works out where things stand from the result alone, which is all that resuming needs. */
static void survey(struct rounds *rounds, const struct plan *plan) {
    json_t *known = json_object();
    for (size_t i = plan->count; i-- > 0;) {
        struct cell_state *state = &rounds->cells[i];
        state->cell = json_array_get(result_cells(rounds->store->result), i);
        state->planned = &plan->cells[i];
        state->group = group_for(rounds, known, &state->planned->workload);
        state->next_in_group = state->group->first;
        state->group->first = state;
        state->group->size++;
        state->samples = json_array_size(cell_samples(state->cell));
        for (size_t j = 0; j < state->samples; j++)
            state->spent_s +=
                fmax(0, json_get_number(json_array_get(cell_samples(state->cell), j), "wall_s"));
        state->sampling = cell_is(state->cell, STATUS_PENDING) &&
                          (state->samples == 0 || !json_get_text(state->cell, "stopped_by", NULL));
        state->group->sampling += state->sampling;
        rounds->progress.cells += state->sampling;
        const json_t *last = json_array_get(cell_samples(state->cell), state->samples - 1);
        size_t round = (size_t)json_integer_value(json_object_get(last, "round"));
        if (round > rounds->progress.round)
            rounds->progress.round = round;
    }
    json_decref(known);
}

static bool record(struct rounds *rounds, json_t *members, json_t *sample, struct error *error) {
    bool is_over = json_object_get(members, "status") != NULL, sampled = sample != NULL;
    size_t index = (size_t)(rounds->current - rounds->cells);
    if (!store_record(rounds->store, index, members, sample, error))
        return false;
    if (sampled)
        tell(rounds, ROUNDS_SAMPLE);
    if (is_over)
        tell(rounds, ROUNDS_STATUS);
    return true;
}

/* After a failure: leaves the current cell for a later run, if the others can go on. */
static bool put_off(struct rounds *rounds, const struct error *fault) {
    if (!rounds->sampler.is_put_off)
        return false;
    rounds->sampler.is_put_off = false;
    rounds->current->is_put_off = true;
    char *label = cell_label(rounds->current->cell, result_datasets(rounds->store->result));
    if (rounds->put_off_count++ == 0)
        error_format(&rounds->first_fault, "%s: %s", label, fault->text);
    free(label);
    return true;
}

static bool cells_agree(const struct group *group) {
    json_t **cells = memory_zeroed(group->size, sizeof(json_t *));
    size_t count = 0;
    for (const struct cell_state *state = group->first; state; state = state->next_in_group)
        if ((cell_is(state->cell, STATUS_PENDING) || cell_is(state->cell, STATUS_OK)) &&
            !state->is_put_off && !json_object_get(state->cell, "departure"))
            cells[count++] = state->cell;
    bool agree = verdict_cells_agree(&group->first->planned->workload, cells, count);
    free(cells);
    return agree;
}

static bool judge(struct rounds *rounds, struct group *group, struct error *error) {
    struct verdict verdict = {.workload = &group->first->planned->workload,
                              .on_reference = tell_reference,
                              .user = rounds};
    bool agree = cells_agree(group), ok = true;
    for (struct cell_state *state = group->first; ok && state; state = state->next_in_group) {
        if (!cell_is(state->cell, STATUS_PENDING) || state->is_put_off || interrupt_signal())
            continue;
        rounds->current = state;
        bool vouched = agree && !state->planned->controls.full_check &&
                       !json_object_get(state->cell, "departure");
        json_t *members =
            verdict_on_cell(&verdict, state->cell, state->planned->precision, vouched);
        ok = !members || record(rounds, members, NULL, error);
    }
    verdict_free(&verdict);
    rounds->memo_bytes -= memo_bytes(&group->memo);
    memo_free(&group->memo);
    return ok;
}

/* Why the cell needs no sample after `sample`, or NULL. */
static const char *reason_to_stop(const struct cell_state *state, const struct sample *sample) {
    char *fault = sample_record_fault(sample->record, &state->planned->workload);
    bool is_unsound = fault != NULL;
    free(fault);
    if (is_unsound && !json_object_get(sample->members, "departure"))
        return "fault";
    json_t *trial =
        json_pack("{so}", "samples", json_copy(json_ensure_array(state->cell, "samples")));
    json_array_append(cell_samples(trial), sample->record);
    struct summary train_s = cell_summary(trial, "train_s");
    json_decref(trial);
    return stopping_reason(&state->planned->controls.stopping, &train_s, state->spent_s);
}

static bool take_sample(struct rounds *rounds, struct sample *sample, struct error *error) {
    const struct cell_state *state = rounds->current;
    struct memo *memo = &state->group->memo;
    size_t epochs = state->planned->workload.epochs;
    tell(rounds, ROUNDS_TICK);
    rounds->memo_bytes -= memo_bytes(memo);
    bool ok = store_reserve(rounds->store, ENTRY_BYTES + epochs * ENTRY_BYTES_PER_EPOCH, error) &&
              sampler_take(&rounds->sampler, state->planned, state->cell, memo, sample, error);
    if (rounds->memo_bytes + memo_bytes(memo) > MOST_MEMO_BYTES)
        memo_drop_checks(memo);
    rounds->memo_bytes += memo_bytes(memo);
    return ok;
}

static bool advance(struct rounds *rounds, struct cell_state *state, struct error *error) {
    struct sample sample = {0};
    rounds->current = state;
    if (!take_sample(rounds, &sample, error) && !put_off(rounds, error))
        return false;
    if (!sample.members && !state->is_put_off)
        return true;
    const char *stopped_by = NULL;
    if (sample.record) {
        json_object_set_new(sample.record, "round",
                            json_integer((json_int_t)rounds->progress.round));
        state->samples++;
        state->spent_s += json_get_number(sample.record, "wall_s");
        stopped_by = reason_to_stop(state, &sample);
        json_object_set_new(sample.members, "stopped_by", json_from_text(stopped_by));
    }
    if (!sample.record || stopped_by) {
        state->sampling = false;
        state->group->sampling--;
        rounds->progress.cells_done++;
    }
    return (state->is_put_off || record(rounds, sample.members, sample.record, error)) &&
           (state->group->sampling > 0 || judge(rounds, state->group, error));
}

static bool run_rounds(struct rounds *rounds, struct error *error) {
    struct cell_state **active = memory_zeroed(rounds->cell_count, sizeof(struct cell_state *));
    uint32_t *order = memory_zeroed(rounds->cell_count, sizeof *order);
    struct random random = {(uint64_t)(clock_now_s() * 1e9)};
    uint32_t count = (uint32_t)rounds->cell_count;
    for (size_t i = 0; i < count; i++)
        active[i] = &rounds->cells[i];
    bool ok = true;
    while (ok && !interrupt_signal() && rounds->progress.cells_done < rounds->progress.cells) {
        uint32_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (active[i]->sampling)
                active[kept++] = active[i];
        count = kept;
        rounds->progress.round++;
        random_order(&random, order, count);
        for (size_t i = 0; ok && i < count && !interrupt_signal(); i++)
            ok = advance(rounds, active[rounds->options->untimed ? i : order[i]], error);
    }
    free(active);
    free(order);
    return ok;
}

size_t rounds_next_to_profile(const struct plan *plan, const json_t *result, size_t first) {
    for (; first < plan->count; first++) {
        const json_t *cell = json_array_get(result_cells(result), first);
        if (plan->cells[first].controls.profile && cell_is_timed(cell) && !cell_profile(cell))
            break;
    }
    return first;
}

/* After the last round, so that no timed sample has a profiler's run just before it. */
static bool profile_cells(struct rounds *rounds, const struct plan *plan, struct error *error) {
    struct store *store = rounds->store;
    bool ok = true;
    for (size_t i = rounds_next_to_profile(plan, store->result, 0);
         ok && i < plan->count && !interrupt_signal();
         i = rounds_next_to_profile(plan, store->result, i + 1)) {
        json_t *profile = NULL;
        rounds->current = &rounds->cells[i];
        tell(rounds, ROUNDS_PROFILE);
        ok = store_reserve(store, PROFILE_BYTES, error) &&
             profile_record_take(&rounds->sampler, &plan->cells[i], rounds->current->cell,
                                 store->path, &profile, error) &&
             (!profile || record(rounds, json_pack("{sO}", "profile", profile), NULL, error));
        json_decref(profile);
        ok = ok || put_off(rounds, error);
    }
    return ok;
}

bool rounds_run(const struct plan *plan, struct store *store, const struct rounds_options *options,
                struct error *error) {
    struct rounds rounds = {
        .store = store,
        .options = options,
        .cells = memory_zeroed(plan->count, sizeof *rounds.cells),
        .groups = memory_zeroed(plan->count, sizeof *rounds.groups),
        .cell_count = plan->count,
        .sampler = {.reuses_workers = options->untimed, .tick = tell_tick, .user = &rounds},
    };
    survey(&rounds, plan);
    bool ok = true;
    for (size_t i = 0; ok && i < rounds.group_count; i++)
        if (rounds.groups[i].sampling == 0) /* an earlier run may have ended before its verdict */
            ok = judge(&rounds, &rounds.groups[i], error);
    ok = ok && run_rounds(&rounds, error) &&
         (options->untimed || profile_cells(&rounds, plan, error));
    if (ok && rounds.put_off_count > 0)
        ok = error_set(error, "a fault of the machine left %zu cell%s pending; %s%s",
                       rounds.put_off_count, text_plural(rounds.put_off_count),
                       rounds.put_off_count > 1 ? "the first is " : "it is ",
                       rounds.first_fault.text);
    sampler_free(&rounds.sampler);
    for (size_t i = 0; i < rounds.group_count; i++)
        memo_free(&rounds.groups[i].memo);
    free(rounds.cells);
    free(rounds.groups);
    return ok;
}

struct rounds_progress rounds_progress(const struct rounds *rounds) {
    return rounds->progress;
}

double rounds_seconds_left(const struct rounds *rounds, const double *sample_s) {
    double known_s = 0, known = 0, left_s = 0;
    for (size_t i = 0; i < rounds->cell_count; i++) {
        known_s += fmax(0, sample_s[i]);
        known += !isnan(sample_s[i]);
    }
    for (size_t i = 0; i < rounds->cell_count; i++) {
        const struct cell_state *state = &rounds->cells[i];
        if (state->sampling)
            left_s += stopping_seconds_left(&state->planned->controls.stopping, state->samples,
                                            state->spent_s,
                                            isnan(sample_s[i]) ? known_s / known : sample_s[i]);
    }
    return left_s;
}
