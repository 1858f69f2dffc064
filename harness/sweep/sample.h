/* Takes one sample of a cell: drives a worker through its phases, and checks what comes back. */
#pragma once

#include "check/memo.h"
#include "plan/plan.h"
#include "process/process.h"

/* Starts zeroed. Release with sampler_free(). */
struct sampler {
    /* Lets one worker serve sample after sample of the same plugin and dataset. That spoils the
     * times, but spares `verify` the start of a GPU context for every cell. */
    bool reuses_workers;
    bool profiles;
    void (*tick)(void *user);
    void *user;

    bool is_put_off; /* the last call failed for a fault that other cells may escape */
    struct process process;
    const struct plugin *plugin; /* of the running worker */
    const struct dataset *dataset;
};

/* The caller owns the references. If `members` is NULL, there is no sample. */
struct taken_sample {
    json_t *members; /* to set in the cell; they include a status if the cell is over */
    json_t *record;  /* to append to its samples, or NULL */
    /* With a record, if the sampler profiles. It is the sampler's, until its next call. */
    struct profile_log *profile;
    bool used_gpu;
};

/* `cell` is the result's cell so far. A sample that was stopped and continued is taken again. Fails
 * only for a fault of the machine, which leaves the cell as it is. */
bool sampler_take(struct sampler *sampler, const struct plan_cell *planned, const struct cell *cell,
                  struct memo *memo, struct taken_sample *sample, struct error *error);

void sampler_free(struct sampler *sampler);
