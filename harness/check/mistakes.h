/* Says how one wrong step differs from the reference's, and which common mistake would give it. */
#pragma once

#include "check/check.h"

struct wrong_step {
    const struct check *step; /* from the variant's own weights before it */
    const struct weights *got;
    struct check_outcome checked;
    const struct weights *earlier; /* the weights one step before its start, or NULL */
    uint32_t first_row;            /* its place in the call's order */
    bool is_last;                  /* of its call */
};

/* "W1[3][17] should change by ..., and changes by ...", for the value that is furthest off. */
const char *mistakes_worst_value(const struct wrong_step *wrong);

/* A sentence, or NULL. Both are interned. */
const char *mistakes_likely_cause(const struct wrong_step *wrong);
