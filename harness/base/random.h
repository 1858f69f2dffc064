/* SplitMix64. Its exact output is part of the workload. */
#pragma once

#include <stdint.h>

struct random {
    uint64_t state;
};

uint64_t random_next(struct random *random);

/* In [0, 1), and in [-1, 1). */
double random_unit(struct random *random);
double random_signed(struct random *random);

uint32_t random_below(struct random *random, uint32_t bound);

/* Fills `order` with a shuffle of 0..count-1. */
void random_order(struct random *random, uint32_t *order, uint32_t count);
