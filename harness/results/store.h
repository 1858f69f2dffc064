/* Keeps a result safe on disk while a sweep adds to it. The file is valid at every moment, and
 * every change is in the journal before the sweep goes on. */
#pragma once

#include "results/result.h"

enum store_mode {
    STORE_NEW,     /* refuse if there is a result already */
    STORE_REPLACE, /* --force */
    STORE_RESUME,  /* read the result, if there is one */
    STORE_RETRY,   /* the same, for a caller that will reopen its failed cells */
};

/* With only `result` set, it is a store in memory, which writes nothing. */
struct store {
    struct result *result;
    char *path, *journal_path;
    int journal;   /* locked for as long as the store is open */
    bool is_taken; /* store_open() failed because another result or writer has the name */
    double written_at_s, write_took_s, synced_at_s;
    char *unsaved; /* an entry that no file would take, for the caller to print */
};

/* Locks the place. store->result is NULL unless one was resumed. Release with store_close(),
 * whatever it returns. */
bool store_open(struct store *store, const char *path, enum store_mode mode, struct error *error);

/* Writes store->result for the first time, and starts an empty journal. */
bool store_begin(struct store *store, struct error *error);

/* Sets aside disk space for an entry, so that a full disk stops the sweep before a sample and not
 * after it. */
bool store_reserve(struct store *store, size_t bytes, struct error *error);

/* Sets `members` of a cell and appends `sample`, which may be NULL. Takes over both. */
bool store_record(struct store *store, size_t cell, json_t *members, json_t *sample,
                  struct error *error);

/* Writes the result for the last time. */
bool store_end(struct store *store, bool complete, struct error *error);

void store_close(struct store *store);
