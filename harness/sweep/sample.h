/* Takes one sample of a cell, and puts it through every check. */
#pragma once

#include "sweep/attempt.h"

/* The caller owns the references. If `members` is NULL, there is no sample. */
struct taken_sample {
    json_t *members; /* to set in the cell; they include a status if the cell is over */
    json_t *record;  /* to append to its samples, or NULL */
    bool is_set_aside;
    bool is_in_doubt; /* some sign is not yet outweighed, so the cell needs another sample */
    /* With a record, if the sampler profiles. It is the sampler's, until its next call. */
    struct profile_log *profile;
    bool used_gpu;
    struct weights weights; /* with a record, if the sampler keeps them; for weights_free() */
};

/* `cell` is the result's cell so far. Fails only for a fault of the machine, which leaves the cell
 * as it is. */
bool sampler_take(struct sampler *sampler, const struct plan_cell *planned, const struct cell *cell,
                  struct taken_sample *sample, struct error *error);

/* For a cell outside any result: adds samples to it, each in a fresh worker, until one counts or
 * the cell is over. Sets *time_s to that one's time, or to NAN. Fails as sampler_take() does. */
bool sample_add_to(struct cell *cell, const struct plan_cell *planned, struct check_cache *cache,
                   double *time_s, struct error *error);

/* Gives the members the status of a cell that has all its samples. */
void sample_conclude(struct taken_sample *sample);
