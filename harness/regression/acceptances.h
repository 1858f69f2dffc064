/* Which nights of a history were accepted. A baseline shows only the last, so each machine's folder
 * also has accepted.json: a list of {night, variant, is_pin}, where no variant means all of them.
 */
#pragma once

#include "regression/history.h"
#include "regression/nights.h"

/* Its texts are interned. */
struct acceptance {
    const char *night, *variant;
    bool is_pin; /* only known from a baseline, which new cells also join by themselves */
};

struct acceptances {
    struct acceptance *items;
    size_t count;
};

/* To be called before the baseline is replaced. `variants` ends with NULL, and may have none. */
bool acceptances_record(const struct history *history, const char *night,
                        const char *const *variants, struct error *error);

/* Those of every machine, from whatever can be read. Release `items` with free(). */
struct acceptances acceptances_read(const char *folder);

/* Whether that night of the cell was accepted. Without a cell, whether any of the night was. */
bool acceptances_have(const struct acceptances *acceptances, const struct night *night,
                      const struct night_cell *cell);
