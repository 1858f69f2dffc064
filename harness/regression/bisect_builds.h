/* Builds commits, each in a fresh copy so that nothing stale is timed, and duels them. */
#pragma once

#include "plan/plan.h"
#include "regression/bisect_search.h"

/* Starts with the first group set, and the rest zeroed. Release with builds_free(). */
struct builds {
    const struct repository *repository;
    const char *plugin;  /* from the top of the repository */
    const char *command; /* for the shell, or NULL if the plugin needs no building */
    const struct spec_section *keys;
    bool (*make_plan)(struct plan *, const struct spec *, struct error *);
    void (*announce)(const struct builds *builds, const char *commit); /* before a build */
    void (*announce_cell)(const struct cell *cell);                    /* before a duel */

    /* The first match has all the cells of the keys, and the later ones only its worst. */
    const char *label;
    struct cell_params cell;
    GQueue kept; /* the commits whose builds are on the disk, the last used first */
};

/* Sets `plugin` from the path that the user typed. Fails if that is outside the repository. */
bool builds_name_plugin(struct builds *builds, const char *path, struct error *error);

/* For bisect::play, with the builds as `user`. */
bool builds_play(void *user, struct match *match, GArray *pairs, struct error *error);

void builds_free(struct builds *builds);
