/* A history folder, as `nightly` and `accept` write it. docs/regressions.md has the layout.
 *
 * Every file arrives by rename, and a file comes before whatever names it: plugins, then the night,
 * then the baseline. So a run that is killed at any moment leaves a sound history. */
#pragma once

#include "results/result.h"

/* Starts zeroed. Its paths are interned. */
struct archive {
    const char *folder;
    const char *machine_folder; /* this machine's baseline and kept plugins */
    const char *scratch;        /* for the night under way */
    int lock;
    bool is_locked;
};

/* Makes the folder if need be, locks it and finds this machine's place. Release with
 * archive_close(), whatever it returns. */
bool archive_open(struct archive *archive, const char *folder, struct error *error);
void archive_close(struct archive *archive);

/* Leaves an empty scratch folder. */
bool archive_clear_scratch(const struct archive *archive, struct error *error);

/* The name, from the folder, that the next night is to have. Interned. */
const char *archive_next_night(const struct archive *archive, const struct result *result);
bool archive_store_night(const struct archive *archive, const char *name, json_t *document,
                         struct error *error);

/* Sets *baseline to NULL if this machine has none yet. */
bool archive_read_baseline(const struct archive *archive, struct result **baseline,
                           struct error *error);
bool archive_write_baseline(const struct archive *archive, json_t *document, struct error *error);
