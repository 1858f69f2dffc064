/* Sums over a profile's tallies. */
#pragma once

#include "cell/cell.h"

/* Which of them are meant. NULL stands for any. */
struct selection {
    const char *lists, *phase;
    const char *name; /* or a part of it */
};

/* Those of the lists that are of the cell's timed phase. */
struct selection tallies_timed(const struct cell *cell, const char *lists);

void tallies_add(struct tally *sum, const struct tally *tally);
struct tally tallies_sum(const struct profile *profile, struct selection selection);

/* One for each name, the longest first. Release with free(). */
struct tally *tallies_by_name(const struct profile *profile, struct selection selection,
                              size_t *count);
