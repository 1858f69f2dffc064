/* What the history makes of one of tonight's cells, before anything is run again. */
#pragma once

#include "regression/archive.h"

/* An earlier build of the cell's plugin, and the cell's time on that night. All is borrowed. */
struct opponent {
    const char *role; /* "the baseline" or "a recent night" */
    const char *night, *commit;
    const json_t *build;
    double train_s;
};

struct suspect {
    const json_t *pinned; /* its cell in the baseline, or NULL */
    bool is_worse;        /* it is no longer `ok`, or less accurate */
    struct opponent baseline, duels[2];
    size_t duel_count;
};

struct evidence {
    const struct archive *archive;
    const json_t *result; /* tonight's */
    const json_t *pinned; /* cell_key() -> the baseline's cell */
    const json_t *nights; /* this machine's, the oldest first */
    double threshold;
    json_t *needed; /* gains the checksums of the plugins that a later night may duel with */
};

struct suspect suspects_examine(const struct evidence *evidence, const json_t *cell);

/* Whether `cell`, a run of tonight, lacks the time, the status or the accuracy of `pinned`. */
bool suspects_is_worse(const struct evidence *evidence, const json_t *cell, const json_t *pinned);

/* Adds the checksum of `build` to the evidence's `needed`. */
void suspects_keep(const struct evidence *evidence, const json_t *build);

/* What differs between the fingerprints of the two, or NULL. Release with free(). */
char *suspects_machine_changes(const json_t *pinned, const json_t *result, const json_t *cell);
