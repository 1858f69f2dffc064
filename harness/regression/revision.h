/* The git repository that a night measures. */
#pragma once

#include "plan/plan.h"

/* Interned. */
struct revision {
    const char *root, *commit; /* NULL if there is no repository, or git cannot say */
    const char *fault;         /* what git said, in that second case */
    bool is_dirty;
    bool is_the_harness; /* the sweep lies in no repository, and all its plugins are built in */
};

/* The one that holds the sweep file, or else one that holds a plugin of the user's. */
struct revision revision_find(const struct spec *spec, const struct plan *plan);

/* Gives a result its `source`. */
void revision_record(const struct revision *revision, json_t *document);

/* The whole name of a commit, as a night shows it; or NULL if the repository lacks it. */
const char *revision_resolve(const struct revision *revision, const char *shown);
