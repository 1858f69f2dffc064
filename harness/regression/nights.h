/* The nights of a history folder: the results in its nights/, and any that lie in the folder
 * itself.
 *
 * Parsing a year of results takes far longer than judging them, so each is read through a summary
 * in cache/. That holds the result's size and CRC, and is made again if it is missing or stale. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define NIGHTS_FOLDER "nights"

/* A night is {file (from the folder), started, commit, machine (its name), plugins, cells}, where
 * `cells` maps cell_key() to an array with these places. The time is null if there is none, and
 * only a cell of a merged result has a machine. */
enum night_cell { NIGHT_LABEL, NIGHT_STATUS, NIGHT_TRAIN_S, NIGHT_FAILED_THE_CHECK, NIGHT_MACHINE };

struct nights {
    json_t *read;    /* the oldest first */
    json_t *damaged; /* for each file that was left out, a message that names it */
};

/* Release with nights_free(), whatever it returns. */
bool nights_read(struct nights *nights, const char *folder, struct error *error);
void nights_free(struct nights *nights);

/* NAN if the night has no time for that cell. */
double nights_train_s(const json_t *night, const char *key);
