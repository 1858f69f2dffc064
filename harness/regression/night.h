/* Judges tonight's finished sweep against the history, and files it there. */
#pragma once

#include "regression/confirmation.h"
#include "regression/nights.h"

struct night {
    const struct archive *archive;
    const struct plan *plan;
    json_t *result;   /* laid out from the plan; its cells gain a `nightly` */
    json_t *baseline; /* borrowed; NULL on a machine's first night */
    double threshold;
    bool strict;
    void (*announce)(const char *label, const struct opponent *opponent);
    bool is_damaged; /* set as in struct confirmation */
};

/* New findings, which are closed. NULL after an error or an interrupt, and then the history is
 * as it was. */
json_t *night_judge_and_file(struct night *night, struct error *error);
