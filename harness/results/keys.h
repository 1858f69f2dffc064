/* The keys that a sweep can set. One table feeds parsing, help and the labels of cells. */
#pragma once

#include "base/json.h"

enum key_role {
    KEY_SUBJECT,  /* what is measured */
    KEY_WORKLOAD, /* changes the result of training */
    KEY_METHOD,   /* changes only how it is computed, as a plugin's option does */
    KEY_LAYOUT,   /* which cells a section has */
    KEY_CONTROL,  /* how it is measured: no part of a cell's identity, and never a list */
};

enum key_type {
    KEY_TEXT,
    KEY_COMMAND, /* a whole line, which is never a list */
    KEY_CHOICE,
    KEY_INTEGER,
    KEY_REAL,
    KEY_PERCENT,
    KEY_ACCURACY, /* 0.9, 90 and 90% are all the same */
    KEY_SECONDS,
    KEY_BYTES,
};

struct key {
    const char *name;
    enum key_role role;
    enum key_type type;
    double least, most;
    const char *words;        /* the choices, or words that stand for a number, as "a,b" */
    const char *default_text; /* NULL if the default depends on the variant or the machine */
    const char *help;
    /* A plugin may not have an option of this name. Keys added from now on must leave it false: a
     * plugin's option then takes precedence, and old plugins keep working. */
    bool reserved;
};

/* The batch size at which rate_scaling leaves the rate as it is. */
enum { KEYS_UNSCALED_BATCH = 64 };

extern const struct key keys[];
extern const size_t key_count;

/* NULL if there is none of that exact name. */
const struct key *keys_find(const char *name);

bool keys_is_default(const struct key *key, const json_t *value);
