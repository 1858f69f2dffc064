#include "sweep/verdict.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "sweep/sample_record.h"
#include "workload/precision.h"
#include "workload/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
static bool take_in(const json_t *sample, const struct workload *workload, struct outcome *least,
                    struct outcome *most) {
    struct outcome_setting setting = setting_of(workload);
    struct outcome outcome = sample_record_outcome(sample, workload);
    char *fault = sample_record_fault(sample, workload);
    bool sound =
        !fault && outcome.count == least->count && !outcome_has_diverged(&outcome, &setting);
    for (size_t i = 0; sound && i < outcome.count; i++) {
        least->measures[i] = fmin(least->measures[i], outcome.measures[i]);
        most->measures[i] = fmax(most->measures[i], outcome.measures[i]);
    }
    free(fault);
    outcome_free(&outcome);
    return sound;
}

bool verdict_cells_agree(const struct workload *workload, json_t *const *cells, size_t count) {
    struct outcome_setting setting = setting_of(workload);
    const json_t *first = count ? json_array_get(cell_samples(cells[0]), 0) : NULL;
    uint32_t epochs = sample_record_epochs(first, workload);
    struct outcome least = outcome_create(epochs), most = outcome_create(epochs);
    for (size_t i = 0; i < least.count; i++)
        least.measures[i] = most.measures[i] = NAN;
    bool sound = true, independent = false;
    for (size_t i = 0; i < count; i++) {
        independent |= strcmp(cell_variant(cells[i]), cell_variant(cells[0])) != 0;
        for (size_t j = 0; sound && j < json_array_size(cell_samples(cells[i])); j++)
            sound = take_in(json_array_get(cell_samples(cells[i]), j), workload, &least, &most);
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

static struct yardstick *yardstick_for(struct verdict *verdict, const json_t *sample) {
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
static char *compare(const struct verdict *verdict, struct yardstick *yardstick,
                     const json_t *sample, bool reduced, bool is_enforced, bool *perturbed) {
    char *fault = sample_record_fault(sample, verdict->workload);
    if (fault)
        return fault;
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
    return fault;
}

static json_t *members(const json_t *cell, const char *status, const char *against,
                       const char *fault) {
    const char *departure = json_get_text(cell, "departure", NULL);
    json_t *reason = !fault ? json_null()
                     : strcmp(status, STATUS_WRONG) == 0
                         ? json_sprintf("after the clock, %s", fault)
                         : json_string(fault);
    json_t *set = json_pack("{ss so s{ss ss?}}", "status", status, "reason", reason, "check_after",
                            "against", against, "fault", fault);
    if (departure)
        json_object_update_new(set,
                               json_pack("{ss ss}", "status", STATUS_DEPARTS, "reason", departure));
    return set;
}

json_t *verdict_on_cell(struct verdict *verdict, const json_t *cell, uint32_t precision,
                        bool vouched) {
    static const char diverges[] = "the fp64 reference diverges at this rate; lower learning_rate";
    if (vouched)
        return members(cell, STATUS_OK, "other variants", NULL);
    struct outcome_setting setting = setting_of(verdict->workload);
    bool reduced = precision_is_reduced(precision), perturbed = false, diverged = false;
    bool is_enforced = !json_object_get(cell, "departure");
    char *fault = NULL;
    for (size_t i = 0; !diverged && !fault && i < json_array_size(cell_samples(cell)); i++) {
        const json_t *sample = json_array_get(cell_samples(cell), i);
        struct yardstick *yardstick = yardstick_for(verdict, sample);
        diverged = outcome_has_diverged(&yardstick->reference, &setting);
        fault =
            diverged ? NULL : compare(verdict, yardstick, sample, reduced, is_enforced, &perturbed);
        diverged |= fault && perturbed && yardstick->perturbed[reduced].diverged;
    }

    const char *against = perturbed ? "perturbed reference" : "reference";
    json_t *set = interrupt_signal() ? NULL
                  : diverged         ? members(cell, STATUS_DIVERGED, against, diverges)
                             : members(cell, fault ? STATUS_WRONG : STATUS_OK, against, fault);
    free(fault);
    return set;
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
