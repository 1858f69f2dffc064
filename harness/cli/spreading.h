/* The flags that divide a sweep, and the running of all its shards from one command. */
#pragma once

#include "cli/command.h"
#include "cluster/tasks.h"

/* Starts zeroed. Release with spreading_free(). */
struct spreading {
    struct sharding sharding; /* a count of 0 is none, or with an engine the usual one */
    size_t index;             /* of the one shard to run, if there is no engine */
    const struct engine *engine;
    size_t most_at_once;
    json_t *devices, *words, *sbatch_options;
    const char *command;
};

bool spreading_read(struct spreading *spreading, const struct arguments *arguments,
                    struct error *error);
void spreading_free(struct spreading *spreading);

/* Has the engine run the plan, and merges the shards into the open store. EXIT_WELL if that is then
 * complete; otherwise it has said why. */
enum exit_status spreading_run(const struct spreading *spreading, const struct plan *plan,
                               struct store *store, const char *path, enum store_mode mode);
