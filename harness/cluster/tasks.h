/* The shards of one sweep, each run by an mlpbench of its own, and the folder that they share:
 *
 *   tasks.json   the sharding, and the Slurm job that was last submitted
 *   I.json       shard I's result, which is all that resuming needs
 *   I.log        what it printed */
#pragma once

#include "plan/shard.h"
#include "results/store.h"

#include <sys/types.h>

enum task_state { TASK_OVER, TASK_WAITING, TASK_RUNNING };

struct task {
    enum task_state state;
    char ending[48]; /* as the engine tells it */
    pid_t process;   /* if it runs on this machine */
    size_t cells, cells_done;
    bool is_complete, has_failures;
    double seen_bytes; /* of its result and journal, when they were last read */
};

struct tasks {
    char *folder;  /* absolute */
    json_t *notes; /* tasks.json */
    struct sharding sharding;
    struct task *items;

    /* Set by the caller, and borrowed. */
    const char *command;   /* "sweep" */
    const json_t *words;   /* the file and keys */
    const json_t *flags;   /* more for each task, or NULL */
    const json_t *devices; /* for engine_devices: a card for each shard */
    const json_t *sbatch_options;
    bool retries;
    size_t most_at_once; /* for engine_slurm; 0 for no limit */
};

/* What runs them. Each hook sets the tasks' states. */
struct engine {
    /* Starts every task that is not complete. */
    bool (*start)(struct tasks *tasks, struct error *error);
    /* Fails, and changes nothing, if it cannot tell just now. */
    bool (*look)(struct tasks *tasks, struct error *error);
    bool (*cancel)(struct tasks *tasks, struct error *error);
    double most_pause_s; /* between looks */
};

extern const struct engine engine_slurm, engine_devices;

/* Finds the folder that goes with a result, and any earlier run's notes and sharding. Release with
 * tasks_free(), whatever it returns. */
bool tasks_find(struct tasks *tasks, const char *result_path, struct error *error);

/* Makes the folder, or checks that the earlier run's is of this plan and sharding. */
bool tasks_begin(struct tasks *tasks, const struct plan *plan, struct sharding sharding,
                 struct error *error);

/* Gives each task its share of a complete result of this plan, to go on from. */
bool tasks_deal(struct tasks *tasks, const struct plan *plan, const struct result *result,
                struct error *error);

bool tasks_save_notes(const struct tasks *tasks, struct error *error);

/* Removes the folder, and forgets the earlier run. */
void tasks_discard(struct tasks *tasks);
void tasks_free(struct tasks *tasks);

/* The path of a task's ".json" or ".log". Interned. */
const char *tasks_path(const struct tasks *tasks, size_t index, const char *suffix);

/* Appends to a command line what follows a task's own --shard and --output. */
void tasks_append_words(const struct tasks *tasks, json_t *command);

/* Reads the results that have changed. */
void tasks_read_progress(struct tasks *tasks);
size_t tasks_count(const struct tasks *tasks, enum task_state state);

/* Sets store->result from the shards that have one, and leaves it NULL if none has. */
bool tasks_merge(const struct tasks *tasks, struct store *store, struct error *error);
