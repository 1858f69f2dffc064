/* One epoch, which all the ranks run together. */
#pragma once

#include "replica.h"

/* Sums over the ranks. */
enum {
    EPOCH_LOSS,
    EPOCH_CORRECT,
    EPOCH_COMPUTE_S,
    EPOCH_COMMUNICATION_S,
    EPOCH_WAITING_S,
    EPOCH_SUMS
};

/* Rank 0 has the order in replica->order. Every rank gets the same sums. */
int epoch_run(const struct replica *replica, uint32_t count, double rate, bool overlaps,
              double sums[EPOCH_SUMS]);
