/* What is worth computing once for the cells of one workload: its checks, and the scores of the
 * weights that its samples return. */
#pragma once

#include "base/intern.h"
#include "check/check.h"
#include "workload/score.h"

/* Starts zeroed. Release with memo_free(). */
struct memo {
    struct check *checks[CHECK_DRAWS];
    GHashTable *scores; /* by the checksums of the weights and the predictions */
};

/* Valid until the next call on this memo. */
const struct check *memo_check(struct memo *memo, const struct workload *workload, unsigned draw);

/* Also gives the checksum of the weights. `predictions` may be NULL. */
struct score memo_score(struct memo *memo, const struct weights *weights,
                        const struct dataset *dataset, const uint32_t *predictions,
                        struct checksum *checksum);

/* What the checks take up, and a way to get it back. They are drawn again when next needed. */
size_t memo_bytes(const struct memo *memo);
void memo_drop_checks(struct memo *memo);

void memo_free(struct memo *memo);
