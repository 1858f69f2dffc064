/* A history folder, as `nightly` and `accept` write it. docs/guides/nightly.md has the layout.
 *
 * Every file arrives by rename, and a file comes before whatever names it: plugins, then the night,
 * then the baseline. So a run that is killed at any moment leaves a sound history. */
#pragma once

#include "results/result.h"

#define MACHINES_FOLDER "machines"
#define BASELINE_FILE "baseline.json"

/* Starts zeroed. Its paths are interned. */
struct history {
    const char *folder;
    const char *machine_folder; /* this machine's baseline and kept plugins */
    const char *scratch;        /* for the night under way */
    int lock;
    bool is_locked;
};

/* Makes the folder if need be, locks it and finds this machine's place. Release with
 * history_close(), whatever it returns. */
bool history_open(struct history *history, const char *folder, struct error *error);
void history_close(struct history *history);

/* Leaves an empty scratch folder. */
bool history_clear_scratch(const struct history *history, struct error *error);

/* The name, from the folder, that the next night is to have. Interned. */
const char *history_next_night(const struct history *history, const struct result *result);
bool history_store_night(const struct history *history, const char *name, json_t *document,
                         struct error *error);

/* Sets *baseline to NULL if this machine has none yet. */
bool history_read_baseline(const struct history *history, struct result **baseline,
                           struct error *error);

/* For a machine that has no baseline. Fails, with the way to recover, if its nights had one. */
bool history_check_is_new(const struct history *history, struct error *error);

bool history_write_baseline(const struct history *history, json_t *document, struct error *error);
