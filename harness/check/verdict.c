#include "check/verdict.h"

#include "base/interrupt.h"
#include "cell/precision.h"
#include "cell/record.h"
#include "sweep/sample_record.h"
#include "workload/reference.h"

#include <math.h>

/* Where training is chaotic, an honest run is one more draw like the perturbed ones, and with only
 * a few of those it would too often lie far outside them all. Small workloads get more still: they
 * are cheap there, and one ReLU matters more. */
enum { LEAST_TRIALS = 12, MOST_TRIALS = 64 };
#define MOST_TRIAL_COST 1e10

/* The reference runs for one number of epochs. With a target, honest samples may stop after
 * different ones. */
struct yardstick {
    struct workload workload;
    struct outcome reference;
    struct {
        struct outcome movement;
        unsigned trials;
        bool diverged;
    } perturbed[2]; /* for full and for reduced precision */
    struct yardstick *next;
};

static struct outcome_setting setting_of(const struct workload *workload) {
    return (struct outcome_setting){workload->batch, workload->train_samples,
                                    workload->dataset->test.count, workload->shape.classes};
}

/* Widens `least` and `most` to take the sample in. False if it is unsound in itself, or has
 * other epochs than they have. */
static bool take_in(const struct sample *sample, const struct workload *workload,
                    struct outcome *least, struct outcome *most) {
    struct outcome_setting setting = setting_of(workload);
    struct outcome outcome = sample_record_outcome(sample, workload);
    bool sound = !sample_record_fault(sample, workload) && outcome.count == least->count &&
                 !outcome_has_diverged(&outcome, &setting);
    for (size_t i = 0; sound && i < outcome.count; i++) {
        least->measures[i] = fmin(least->measures[i], outcome.measures[i]);
        most->measures[i] = fmax(most->measures[i], outcome.measures[i]);
    }
    outcome_free(&outcome);
    return sound;
}

bool verdict_cells_agree(const struct workload *workload, const struct cell *const *cells,
                         size_t count) {
    struct outcome_setting setting = setting_of(workload);
    if (count == 0 || cells[0]->sample_count == 0)
        return false;
    uint32_t epochs = sample_record_epochs(cells[0]->samples, workload);
    struct outcome least = outcome_create(epochs), most = outcome_create(epochs);
    for (size_t i = 0; i < least.count; i++)
        least.measures[i] = most.measures[i] = NAN;
    bool sound = true, independent = false;
    for (size_t i = 0; i < count; i++) {
        independent |= cells[i]->params.variant != cells[0]->params.variant;
        FOR_EACH (sample, cells[i]->samples, cells[i]->sample_count)
            sound = sound && take_in(sample, workload, &least, &most);
    }
    bool agree = independent && sound && outcome_agrees(&most, &least, NULL, &setting, NULL);
    outcome_free(&least);
    outcome_free(&most);
    return agree;
}

static void announce(const struct verdict *verdict) {
    if (verdict->on_reference)
        verdict->on_reference(verdict->user);
}

static struct yardstick *yardstick_for(struct verdict *verdict, const struct sample *sample) {
    uint32_t epochs = sample_record_epochs(sample, verdict->workload);
    struct yardstick **link = &verdict->yardsticks;
    while (*link && (*link)->workload.epochs != epochs)
        link = &(*link)->next;
    if (!*link) {
        *link = memory_zeroed(1, sizeof **link);
        (*link)->workload = *verdict->workload;
        (*link)->workload.epochs = epochs;
        announce(verdict);
        reference_run(&(*link)->reference, &(*link)->workload);
    }
    return *link;
}

/* Makes one more perturbed run. False if there have been enough. */
static bool perturb_again(const struct verdict *verdict, struct yardstick *yardstick,
                          bool reduced) {
    const struct workload *workload = &yardstick->workload;
    double cost = workload_cost(workload, (double)workload->epochs * workload->train_samples);
    unsigned trials = (unsigned)fmin(MOST_TRIALS, fmax(LEAST_TRIALS, MOST_TRIAL_COST / cost));
    if (yardstick->perturbed[reduced].trials >= trials)
        return false;
    announce(verdict);
    struct outcome outcome;
    struct outcome_setting setting = setting_of(workload);
    bool finished = reference_run_perturbed(&outcome, workload, reduced,
                                            yardstick->perturbed[reduced].trials++);
    if (!yardstick->perturbed[reduced].movement.measures)
        yardstick->perturbed[reduced].movement = outcome_create(workload->epochs);
    if (outcome_has_diverged(&outcome, &setting))
        yardstick->perturbed[reduced].diverged = true;
    else
        outcome_note_movement(&yardstick->perturbed[reduced].movement, &outcome,
                              &yardstick->reference);
    outcome_free(&outcome);
    return finished;
}

/* NULL if the sample is right. Perturbed runs can only widen the tolerance, so they are made one by
 * one, only while the sample is outside it, and only if its status depends on that. */
static const char *compare(const struct verdict *verdict, struct yardstick *yardstick,
                           const struct sample *sample, bool reduced, bool is_enforced,
                           bool *perturbed) {
    char *fault = NULL;
    if (sample_record_fault(sample, verdict->workload))
        return sample_record_fault(sample, verdict->workload);
    struct outcome_setting setting = setting_of(verdict->workload);
    struct outcome outcome = sample_record_outcome(sample, verdict->workload);
    const struct outcome *movement = &yardstick->perturbed[reduced].movement;
    bool agrees = outcome_agrees(&outcome, &yardstick->reference, NULL, &setting, &fault);
    *perturbed |= !agrees && is_enforced;
    while (!agrees && is_enforced &&
           (movement->measures || perturb_again(verdict, yardstick, reduced))) {
        free(fault);
        fault = NULL;
        agrees = outcome_agrees(&outcome, &yardstick->reference, movement, &setting, &fault);
        if (!agrees && !perturb_again(verdict, yardstick, reduced))
            break;
    }
    outcome_free(&outcome);
    return intern_take(fault);
}

json_t *verdict_on_cell(struct verdict *verdict, const struct cell *cell, bool vouched) {
    struct outcome_setting setting = setting_of(verdict->workload);
    bool reduced = precision_is_reduced(precision_named(cell->params.precision));
    bool perturbed = false, diverged = false;
    const char *fault = NULL;
    for (size_t i = 0; !vouched && !diverged && !fault && i < cell->sample_count; i++) {
        struct yardstick *yardstick = yardstick_for(verdict, &cell->samples[i]);
        diverged = outcome_has_diverged(&yardstick->reference, &setting);
        fault = diverged ? NULL
                         : compare(verdict, yardstick, &cell->samples[i], reduced, !cell->departure,
                                   &perturbed);
        diverged |= fault && perturbed && yardstick->perturbed[reduced].diverged;
    }
    if (interrupt_signal())
        return NULL;
    fault = diverged ? "the fp64 reference diverges at this rate; lower learning_rate" : fault;
    json_t *members = cell->departure ? record_status(CELL_DEPARTS, cell->departure)
                      : diverged      ? record_status(CELL_DIVERGED, fault)
                      : fault
                          ? record_status(CELL_WRONG, intern_format("after the clock, %s", fault))
                          : record_status(CELL_OK, NULL);
    const char *against = vouched     ? "other variants"
                          : perturbed ? "perturbed reference"
                                      : "reference";
    json_object_set_new(members, "check_after",
                        json_pack("{ss ss?}", "against", against, "fault", fault));
    return members;
}

void verdict_free(struct verdict *verdict) {
    while (verdict->yardsticks) {
        struct yardstick *yardstick = verdict->yardsticks;
        verdict->yardsticks = yardstick->next;
        outcome_free(&yardstick->reference);
        outcome_free(&yardstick->perturbed[0].movement);
        outcome_free(&yardstick->perturbed[1].movement);
        free(yardstick);
    }
}
