/* Reads and writes struct cell_params, by the table of keys. */
#pragma once

#include "cell/keys.h"

struct cell_params params_default(void);

/* False, and no change, unless `value` is one that the key can have. */
bool params_set(struct cell_params *params, const struct key *key, const json_t *value);

/* A new reference, or NULL if the key has no value. */
json_t *params_get(const struct cell_params *params, const struct key *key);

/* The value for people. Interned. */
const char *params_text(const struct cell_params *params, const struct key *key);

bool params_is_default(const struct cell_params *params, const struct key *key);

/* The same, with the default of that key. */
struct cell_params params_without(struct cell_params params, const struct key *key);

/* Whether the cell has `models`. A field whose key is in `lists` then means nothing. */
bool params_are_together(const struct cell_params *params);

/* A new object of the keys and options in the mask. Keys that are not reserved are left out at
 * their defaults, unless it is `complete`. An unknown key may affect anything, and is always in. */
json_t *params_describe(const struct cell_params *params, unsigned affects, bool complete);

/* The same interned text for all params that agree in the mask. */
const char *params_group(const struct cell_params *params, unsigned affects);

/* The rate after any scaling. */
double params_rate(const struct cell_params *params);
