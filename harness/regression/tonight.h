/* Judges tonight's finished sweep against the history, and files it there. */
#pragma once

#include "regression/confirmation.h"
#include "regression/revision.h"

struct tonight {
    const struct history *history;
    const struct plan *plan;
    const struct revision *revision;
    struct result *result;   /* laid out from the plan; its records gain a `nightly` */
    struct result *baseline; /* NULL on a machine's first night */
    bool strict;
    void (*announce)(const struct cell *cell, const struct opponent *opponent);
    bool is_damaged; /* set as in struct confirmation */
};

/* Keeps the plugins as they ran in the finished sweep, and reads its result again with their
 * identities and the revision. */
bool tonight_keep_builds(const struct tonight *tonight, struct result **result,
                         struct error *error);

/* Fills and closes the findings. After an error or an interrupt, the history is as it was. */
bool tonight_judge_and_file(struct tonight *tonight, struct findings *findings,
                            struct error *error);
