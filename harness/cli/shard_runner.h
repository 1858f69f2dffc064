/* The flags that divide a sweep, and the running of all its shards from one command. */
#pragma once

#include "cli/command.h"
#include "cluster/tasks.h"

/* Starts zeroed. Release with shard_runner_free(). */
struct shard_runner {
    struct sharding sharding; /* a count of 0 is none, or with an engine the usual one */
    size_t index;             /* of the one shard to run, if there is no engine */
    const struct engine *engine;
    size_t most_at_once;
    json_t *devices, *words, *flags, *sbatch_options;
    const char *command;
};

bool shard_runner_read(struct shard_runner *runner, const struct arguments *arguments,
                       struct error *error);
void shard_runner_free(struct shard_runner *runner);

/* Has the engine run the plan, and merges the shards into the open store. EXIT_WELL if that is then
 * complete; otherwise it has said why. */
enum exit_status shard_runner_run(const struct shard_runner *runner, const struct plan *plan,
                                  struct store *store, const char *path, enum store_mode mode);
