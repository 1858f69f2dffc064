/* What is worth computing once for many samples: the draws of the check, the scores of weights, and
 * the reference's runs. What it returns is valid until check_cache_trim(). */
#pragma once

#include "base/intern.h"
#include "check/check.h"
#include "workload/reference.h"
#include "workload/score.h"

/* Starts zeroed. Release with check_cache_free(). */
struct check_cache {
    void (*on_reference)(void *user); /* called before runs are made; may be NULL */
    void *user;

    GHashTable *entries;
    size_t bytes;
    GQueue expected;
};

const struct check *check_cache_draw(struct check_cache *cache, const struct workload *workload,
                                     unsigned draw);

/* Also gives the checksum of the weights. `predictions` may be NULL. */
struct score check_cache_score(struct check_cache *cache, const struct weights *weights,
                               const struct dataset *dataset, const uint32_t *predictions,
                               struct checksum *checksum);

/* NULL if the program was interrupted. When a run has to be made, the spare cores make some that
 * are expected. So call it only while nothing is being timed. */
const struct training *check_cache_reference(struct check_cache *cache, struct reference reference);

/* Says that the run will be asked for: `soon`, or after those that are expected already. */
void check_cache_expect(struct check_cache *cache, struct reference reference, bool soon);

/* Forgets everything, if it has grown large. */
void check_cache_trim(struct check_cache *cache);

void check_cache_free(struct check_cache *cache);
