/* Fixed shares of a plan. They depend on the cells' identities alone, so every machine finds the
 * same ones.
 *
 * Cells that a report may set against each other form a group, which goes to one shard: those that
 * differ only in variant, precision, batch size or how they compute. */
#pragma once

#include "plan/plan.h"

enum { SHARD_MOST = 10000 };

struct sharding {
    size_t count;
    bool splits; /* every cell is a group of its own */
};

/* Interned. */
const char *shard_group(const struct cell_params *params, bool splits);
size_t shard_count_groups(const struct plan *plan, bool splits);

/* For each cell, its shard. The first shards get the largest groups, and a shard is empty only if
 * there are fewer groups than shards. Release with free(). */
size_t *shard_assign(const struct plan *plan, struct sharding sharding);

/* A new reference: a result's `shards`, with none held. */
json_t *shard_describe(const struct plan *plan, struct sharding sharding);

/* Drops the cells of every other shard. */
void shard_keep(struct plan *plan, struct sharding sharding, size_t index);
