/* A history folder, as `nightly` and `accept` write it. docs/regressions.md has the layout.
 *
 * Every file arrives by rename, and a file comes before whatever names it: plugins, then the night,
 * then the baseline. So a run that is killed at any moment leaves a sound history. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Starts zeroed. */
struct archive {
    char *folder;
    char *machine_folder; /* this machine's baseline and kept plugins */
    char *scratch;        /* for the night under way */
    int lock;
    bool is_locked;
};

/* Makes the folder if need be, locks it and finds this machine's place. Release with
 * archive_close(), whatever it returns. */
bool archive_open(struct archive *archive, const char *folder, struct error *error);
void archive_close(struct archive *archive);

/* Leaves an empty scratch folder. */
bool archive_clear_scratch(const struct archive *archive, struct error *error);

/* The name, from the folder, that the next night is to have. Release with free(). */
char *archive_next_night(const struct archive *archive, const json_t *result);
bool archive_store_night(const struct archive *archive, const char *name, json_t *result,
                         struct error *error);

/* Sets *baseline to NULL if this machine has none yet. */
bool archive_read_baseline(const struct archive *archive, json_t **baseline, struct error *error);
bool archive_write_baseline(const struct archive *archive, json_t *baseline, struct error *error);
