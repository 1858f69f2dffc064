/* The keys that a sweep can set. A key is one field here and one row in keys.c. Parsing, a cell's
 * identity, its groups and labels, --help and the manual's page of keys all come from those. */
#pragma once

#include "analysis/stopping.h"
#include "cell/settings.h"

#include <stdint.h>

/* A choice is stored as its place among the key's words. */
enum rate_scaling { SCALING_NONE, SCALING_LINEAR, SCALING_SQRT };
enum offload_place { OFFLOAD_LOCAL, OFFLOAD_REMOTE };
enum load_way { LOAD_ONCE, LOAD_READ, LOAD_MMAP };
enum cell_task { TASK_TRAIN, TASK_INFER };
enum input_place { INPUT_HOST, INPUT_DEVICE };
enum tuned_values { TUNED_NO, TUNED_YES, TUNED_TILING };

/* A plain value, whose texts are interned. A word that stands for a number, such as "all", is 0. */
struct cell_params {
    const char *variant, *precision, *dataset, *together;
    enum cell_task task;
    enum input_place input;
    uint32_t batch, hidden, epochs, train_samples;
    uint64_t seed;
    double learning_rate, target_accuracy;
    enum rate_scaling rate_scaling;
    uint32_t threads, ranks, offload_servers, compresses, load_threads;
    enum offload_place offload;
    enum load_way load;
    enum tuned_values tuned;

    struct stopping_rule stopping;
    double timeout_s;
    uint64_t most_memory_bytes;
    uint32_t checks_fully, profiles;
    const char *launcher;

    const struct setting *lists; /* of the keys in `together` that have several values, as typed */
    const struct setting *options; /* the plugin's, where they are not its defaults */
    const struct setting *unknown; /* what a later mlpbench wrote, and this one cannot read */
};

/* What a key affects. Cells that agree in all the keys of a mask form a group. */
enum key_affects {
    AFFECTS_VARIANT = 1 << 0,
    AFFECTS_PRECISION = 1 << 1,
    AFFECTS_DATA = 1 << 2,
    AFFECTS_SIZE = 1 << 3, /* of the network, of the data, or of the set of models */
    AFFECTS_BATCH = 1 << 4,
    AFFECTS_LENGTH = 1 << 5,
    AFFECTS_RATE = 1 << 6,
    AFFECTS_SEED = 1 << 7,
    AFFECTS_CORES = 1 << 8,
    AFFECTS_KERNELS = 1 << 9, /* as every option of a plugin does */
    AFFECTS_LOADING = 1 << 10,
    AFFECTS_TUNING = 1 << 11,
    AFFECTS_TASK = 1 << 12,
    AFFECTS_LAYOUT = 1 << 13,    /* which cells a section has */
    AFFECTS_MEASURING = 1 << 14, /* a control: it takes one value, and is in no identity */

    AFFECTS_PROBLEM = AFFECTS_TASK | AFFECTS_DATA | AFFECTS_SIZE,
    AFFECTS_SETTING = AFFECTS_PROBLEM | AFFECTS_LENGTH | AFFECTS_RATE | AFFECTS_SEED,
    AFFECTS_WORKLOAD = AFFECTS_SETTING | AFFECTS_BATCH, /* the weights that training ends with */
    AFFECTS_METHOD = AFFECTS_CORES | AFFECTS_KERNELS | AFFECTS_LOADING | AFFECTS_TUNING,
    AFFECTS_IDENTITY = AFFECTS_VARIANT | AFFECTS_PRECISION | AFFECTS_WORKLOAD | AFFECTS_METHOD,
};

/* How a value is typed. */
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

enum key_field { FIELD_NONE, FIELD_TEXT, FIELD_32_BITS, FIELD_64_BITS, FIELD_REAL };

struct key {
    const char *name, *help;
    enum key_affects affects;
    enum key_type type;
    double least, most;
    const char *words;        /* the choices, or words that stand for a number, as "a,b" */
    const char *default_text; /* NULL if the default depends on the variant or the machine */
    size_t offset;            /* in struct cell_params */
    enum key_field field;
    /* No plugin may have an option of this name, and a cell's params have it even at its default.
     * A new key must leave it false: a plugin's option then hides it, and so keeps working. */
    bool reserved;
    bool joins;       /* `together` may name it */
    bool only_trains; /* it means nothing with task = infer */
};

/* The batch size at which rate_scaling leaves the rate as it is. */
enum { KEYS_UNSCALED_BATCH = 64 };

extern const struct key keys[];
extern const size_t key_count;

/* NULL if there is none of that exact name. */
const struct key *keys_find(const char *name);
