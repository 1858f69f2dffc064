/* Finds the commit that made a plugin slower, or broke it. `git bisect` picks the commits, and
 * duels judge them. Commits are whole hashes, and all texts are interned. */
#pragma once

#include "regression/bisect_git.h"

#include <glib.h>

enum match_outcome {
    MATCH_NO_WORSE,
    MATCH_UNDECIDED,
    MATCH_SLOWER,
    MATCH_BROKEN,
    MATCH_NOT_RUN, /* one of the two does not build, or cannot be timed */
};

/* Two commits' builds, in one duel or more. */
struct match {
    const char *old, *commit;
    double threshold;

    enum match_outcome outcome;
    double ratio, low, high; /* of the times, and its interval; NAN if there is none */
    const char *reason;      /* if it is broken or was not run */
};

enum step_role { STEP_ENDS, STEP_GOOD, STEP_BAD, STEP_SKIPPED, STEP_CONFIRMING };

struct step {
    enum step_role role;
    struct match match;
};

enum bisect_outcome {
    BISECT_FOUND,       /* `last` is the culprit against its parent */
    BISECT_SEVERAL,     /* it is one of `suspects`, of which only the first could be run */
    BISECT_NO_CHANGE,   /* BAD is no worse than GOOD */
    BISECT_UNCONFIRMED, /* the commit that the search ended on is not clearly worse */
};

/* Starts with the first group set, and the rest zeroed. Release with bisect_free(). */
struct bisect {
    const struct repository *repository;
    const char *good, *bad;
    double threshold;
    /* Runs one duel: fills in the rest of the match, and adds each pair's ratio to the doubles of
     * `pairs`. The first match is of the two ends. Fails to end the search. */
    bool (*play)(void *user, struct match *match, GArray *pairs, struct error *error);
    void (*announce)(const struct bisect *bisect, const struct step *step); /* may be NULL */
    void *user;

    enum bisect_outcome outcome;
    struct match ends, last;
    struct step *steps;
    const char **suspects;
    size_t step_count, suspect_count;
};

/* The commit to start from: `good` if it is an ancestor of `bad`, and otherwise where they fork. */
const char *bisect_find_start(const struct repository *repository, const char *good,
                              const char *bad, struct error *error);

bool bisect_search(struct bisect *bisect, struct error *error);
void bisect_free(struct bisect *bisect);
