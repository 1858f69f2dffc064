#include "sweep/rounds.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cell/precision.h"
#include "cell/record.h"
#include "check/after_clock.h"
#include "sweep/floors.h"
#include "sweep/profile_record.h"
#include "sweep/sample.h"
#include "sweep/weights_file.h"

#include <math.h>

/* Room in the journal for one entry: enough for the most facts and metrics, and for each epoch and
 * model. */
enum { ENTRY_BYTES = 1 << 16, ENTRY_BYTES_PER_ITEM = 192, PROFILE_BYTES = 1 << 20 };

struct cell_state {
    const struct cell *cell;
    const struct plan_cell *planned;
    double spent_s;
    bool sampling;
};

struct rounds {
    struct store *store;
    const struct rounds_options *options;
    struct cell_state *cells, *current;
    size_t cell_count;
    struct check_cache cache;
    struct sampler sampler;
    struct rounds_progress progress;
    size_t put_off_count;
    struct error first_fault;
};

static void tell(const struct rounds *rounds, enum rounds_event event) {
    if (rounds->options->observe)
        rounds->options->observe(rounds->options->user, rounds, event, rounds->current->cell);
}

static void tell_tick(void *rounds) {
    tell(rounds, ROUNDS_TICK);
}

static void tell_reference(void *rounds) {
    tell(rounds, ROUNDS_REFERENCE);
}

/* Works out where things stand from the result alone, which is all that resuming needs. */
static void survey(struct rounds *rounds, const struct plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        const struct cell *cell = &rounds->store->result->cells[i];
        struct cell_state *state = &rounds->cells[i];
        *state =
            (struct cell_state){cell, &plan->cells[i], .sampling = cell->status == CELL_PENDING};
        FOR_EACH (sample, cell->samples, cell->sample_count) {
            state->spent_s += fmax(0, sample->measures[MEASURE_WALL_S]);
            rounds->progress.round = MAX(rounds->progress.round, sample->round);
        }
        rounds->progress.cells += state->sampling;
        if (state->sampling && !plan->cells[i].workload.models && cell->params.task == TASK_TRAIN)
            after_clock_expect(&rounds->cache, &plan->cells[i].workload,
                               precision_named(cell->params.precision), false);
    }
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
    if (rounds->put_off_count++ == 0)
        error_format(&rounds->first_fault, "%s: %s", rounds->current->cell->label, fault->text);
    return true;
}

/* Why the cell needs no sample after `sample`, or NULL. */
static const char *reason_to_stop(const struct rounds *rounds, const struct taken_sample *sample) {
    const struct cell_state *state = rounds->current;
    if (json_object_get(sample->members, "status"))
        return "fault";
    if (rounds->options->tool)
        return "repeats";
    if (sample->is_in_doubt)
        return NULL;
    size_t count;
    g_autofree double *times = cell_positive_values(state->cell, cell_time(state->cell), &count);
    times = memory_resize(times, count + 1, sizeof *times);
    times[count] = fmax(0, measures_get(sample->record, cell_time(state->cell)));
    struct summary time_s = statistics_summarise(times, count + 1);
    time_s.count = state->cell->sample_count + 1;
    return stopping_reason(&state->planned->params.stopping, &time_s, state->spent_s);
}

/* Each sample that counts replaces the cell's file. */
static bool save_weights(const struct rounds *rounds, struct taken_sample *sample,
                         struct error *error) {
    AUTO(weights_free) struct weights weights = sample->weights;
    if (!weights.w1 || sample->is_set_aside || json_object_get(sample->members, "status"))
        return true;
    const struct cell_state *state = rounds->current;
    const char *name = weights_file_name(state->planned);
    if (!weights_file_write(&weights, rounds->options->weights_folder, name, error))
        return false;
    json_object_set_new(sample->members, "weights_file", json_string(name));
    return true;
}

/* Under a tool, after a fault of the current cell. */
static bool skip_its_other_cells(struct rounds *rounds, struct error *error) {
    const struct plugin *plugin = rounds->current->planned->plugin;
    bool ok = true;
    FOR_EACH (state, rounds->cells, rounds->cell_count) {
        if (!ok || !state->sampling || state->planned->plugin != plugin)
            continue;
        state->sampling = false;
        rounds->progress.cells_done++;
        rounds->current = state;
        ok =
            record(rounds, record_status(CELL_SKIPPED, "a tool stops at the first cell that fails"),
                   NULL, error);
    }
    return ok;
}

static bool advance(struct rounds *rounds, struct cell_state *state, struct error *error) {
    struct taken_sample sample = {0};
    size_t items = state->planned->workload.epochs + state->planned->workload.model_count;
    rounds->current = state;
    if (!state->sampling)
        return true;
    tell(rounds, ROUNDS_START);
    bool ok = store_reserve(rounds->store, ENTRY_BYTES + items * ENTRY_BYTES_PER_ITEM, error) &&
              sampler_take(&rounds->sampler, state->planned, state->cell, &sample, error);
    if (ok && !sample.members)
        return true;
    /* Without its weights the cell keeps the sample, but stays pending. */
    bool is_saved = save_weights(rounds, &sample, error);
    const char *stopped_by = NULL;
    if (sample.record) {
        json_object_set_new(sample.record, "round",
                            json_integer((json_int_t)rounds->progress.round));
        state->spent_s += measures_get(sample.record, MEASURE_WALL_S);
        stopped_by = is_saved ? reason_to_stop(rounds, &sample) : NULL;
        json_object_set_new(sample.members, "stopped_by", json_from_text(stopped_by));
    }
    if (stopped_by)
        sample_conclude(&sample);
    state->sampling = ok && !json_object_get(sample.members, "status");
    rounds->progress.cells_done += !state->sampling;
    if (!ok)
        return put_off(rounds, error);
    return record(rounds, sample.members, sample.record, error) && is_saved &&
           (!rounds->options->tool || !cell_status_is_fault(state->cell->status) ||
            skip_its_other_cells(rounds, error));
}

/* A worker that no other cell will use ends within its cell, so that a fault at its exit counts. */
static bool shares_worker(const struct rounds *rounds, const struct cell_state *state,
                          const struct cell_state *next) {
    return rounds->options->untimed && !rounds->options->tool && next &&
           next->planned->plugin == state->planned->plugin &&
           next->planned->workload.dataset == state->planned->workload.dataset;
}

static bool is_in_order(const struct rounds_options *options) {
    return options->untimed || options->tool;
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
        for (size_t i = 0; ok && i < count && !interrupt_signal(); i++) {
            rounds->sampler.reuses_workers =
                shares_worker(rounds, active[i], i + 1 < count ? active[i + 1] : NULL);
            ok = advance(rounds, active[is_in_order(rounds->options) ? i : order[i]], error);
        }
    }
    free(active);
    free(order);
    return ok;
}

/* After the last round, so that no timed sample has a profiler's run just before it. */
static bool profile_cells(struct rounds *rounds, const struct plan *plan, struct error *error) {
    struct store *store = rounds->store;
    rounds->sampler.keeps_weights = false;
    bool ok = true;
    for (size_t i = 0; ok && i < plan->count && !interrupt_signal(); i++) {
        const struct cell *cell = rounds->cells[i].cell;
        json_auto_t *profile = NULL;
        if (!plan->cells[i].params.profiles || !cell_is_timed(cell) || cell->profile.exists)
            continue;
        rounds->current = &rounds->cells[i];
        tell(rounds, ROUNDS_PROFILE);
        ok = store_reserve(store, PROFILE_BYTES, error) &&
             profile_record_take(&rounds->sampler, &plan->cells[i], rounds->current->cell,
                                 store->path, true, &profile, error) &&
             (!profile || record(rounds, json_pack("{sO}", "profile", profile), NULL, error));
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
        .cell_count = plan->count,
        .cache = {.on_reference = tell_reference, .user = &rounds},
        .sampler = {&rounds.cache, .keeps_weights = options->weights_folder != NULL,
                    .tool = options->tool, .skips_calm_run = options->tool && !options->untimed,
                    .tick = tell_tick, .user = &rounds},
    };
    survey(&rounds, plan);
    bool ok =
        run_rounds(&rounds, error) && (is_in_order(options) || profile_cells(&rounds, plan, error));
    if (ok && options->adds_floors && !interrupt_signal())
        ok = floors_add(plan, store, error);
    if (ok && rounds.put_off_count > 0)
        ok = error_set(error, "a fault of the machine left %zu cell%s pending; %s%s",
                       rounds.put_off_count, text_plural(rounds.put_off_count),
                       rounds.put_off_count > 1 ? "the first is " : "it is ",
                       rounds.first_fault.text);
    sampler_free(&rounds.sampler);
    check_cache_free(&rounds.cache);
    free(rounds.cells);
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
            left_s += stopping_seconds_left(&state->planned->params.stopping,
                                            state->cell->sample_count, state->spent_s,
                                            isnan(sample_s[i]) ? known_s / known : sample_s[i]);
    }
    return left_s;
}
