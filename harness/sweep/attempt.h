/* One worker's go at one workload: it is driven through its phases, and nothing is judged but the
 * check before the clock. */
#pragma once

#include "check/models.h"
#include "plan/plan.h"
#include "process/process.h"

/* Starts with `cache` set and the rest zeroed. Release with sampler_free(). */
struct sampler {
    struct check_cache *cache; /* borrowed */
    /* Lets one worker serve sample after sample of the same plugin and dataset. That spoils the
     * times, but spares `verify` the start of a GPU context for every cell. */
    bool reuses_workers;
    bool profiles, counts; /* as in struct request */
    bool keeps_weights;
    const struct tool *tool; /* that each worker runs under, or NULL; times then mean nothing */
    bool skips_calm_run;     /* which would overwrite a profiler's file */
    void (*tick)(void *user);
    void *user;

    bool is_put_off; /* the last call failed for a fault that other cells may escape */
    struct process process;
    const struct plugin *plugin; /* of the running worker */
    const struct dataset *dataset;
};

/* Ends the worker, so that the next attempt has a fresh one. */
void sampler_free(struct sampler *sampler);

enum attempt_goal { ATTEMPT_CHECK_ONLY, ATTEMPT_TRAIN_IF_RIGHT, ATTEMPT_TRAIN };

/* Starts with the first four set and the rest zeroed. Release with attempt_free(). */
struct attempt {
    const struct plan_cell *planned;
    const struct workload *workload; /* the cell's, or one that tests it */
    const struct check *check;       /* NULL with task = infer */
    enum attempt_goal goal;

    enum process_outcome outcome; /* the sampler's process has the reason */
    struct check_outcome checked;
    bool has_failed_model; /* `checked` is then that one's */
    /* If it trained. */
    json_t *record;
    struct workload trained; /* `workload`, or that of its best model, which the record is about */
    struct training training;
    struct models models;
    /* If it answered requests. */
    struct weights served;
    const char *answer_fault;
    /* These are the sampler's, until its next attempt. */
    struct reply *reply;
    struct exchange_arrays arrays;
};

/* One that was stopped and continued is made again. False for a fault of the machine. */
bool attempt_make(struct attempt *attempt, struct sampler *sampler, struct error *error);

void attempt_free(struct attempt *attempt);
