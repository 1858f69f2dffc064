#include "cell/keys.h"

#include "base/array.h"

#include <string.h>

/* clang-format off */
#define FILLS(member) .offset = offsetof(struct cell_params, member), \
    .field = _Generic(((struct cell_params *)0)->member, const char *: FIELD_TEXT, \
                      uint32_t: FIELD_32_BITS, uint64_t: FIELD_64_BITS, double: FIELD_REAL)

const struct key keys[] = {
    {.name = "variant", FILLS(variant), .affects = AFFECTS_VARIANT, .type = KEY_TEXT,
     .reserved = true, .help = "a name from `mlpbench list`, v1 to v6, or the path of a plugin"},
    {.name = "precision", FILLS(precision), .affects = AFFECTS_PRECISION, .type = KEY_CHOICE,
     .words = "fp64,fp32,tf32,fp16,bf16,all", .reserved = true,
     .help = "fp64, fp32, tf32, fp16, bf16 or all; left out, the variant's default"},
    {.name = "batch", FILLS(batch), .affects = AFFECTS_BATCH, .type = KEY_INTEGER, .least = 1,
     .most = 1e8, .default_text = "64", .reserved = true,
     .help = "samples in one step, or images in one request"},
    {.name = "hidden", FILLS(hidden), .affects = AFFECTS_SIZE, .type = KEY_INTEGER, .least = 1,
     .most = 65536, .default_text = "128", .reserved = true, .help = "hidden units"},
    {.name = "epochs", FILLS(epochs), .affects = AFFECTS_LENGTH, .type = KEY_INTEGER, .least = 1,
     .most = 10000, .default_text = "3", .reserved = true, .only_trains = true,
     .help = "passes over the training set"},
    {.name = "learning_rate", FILLS(learning_rate), .affects = AFFECTS_RATE, .type = KEY_REAL,
     .least = 1e-9, .most = 1e6, .default_text = "0.01", .reserved = true, .joins = true,
     .only_trains = true, .help = "SGD's step size"},
    {.name = "seed", FILLS(seed), .affects = AFFECTS_SEED, .type = KEY_INTEGER, .most = 0x1p53 - 1,
     .default_text = "1", .reserved = true, .joins = true,
     .help = "decides the initial weights and the order"},
    {.name = "dataset", FILLS(dataset), .affects = AFFECTS_DATA, .type = KEY_TEXT,
     .default_text = "mnist", .reserved = true,
     .help = "mnist, or a folder, prefix or file of IDX, CSV or NumPy data"},
    {.name = "train_samples", FILLS(train_samples), .affects = AFFECTS_SIZE, .type = KEY_INTEGER,
     .least = 1, .most = 1e8, .words = "all", .default_text = "all", .reserved = true,
     .only_trains = true, .help = "train on this many of the first images"},
    {.name = "target_accuracy", FILLS(target_accuracy), .affects = AFFECTS_LENGTH,
     .type = KEY_ACCURACY, .least = 0.0001, .most = 1, .words = "none", .default_text = "none",
     .only_trains = true, .help = "stop after the epoch that reaches this test accuracy, as 95%"},
    {.name = "rate_scaling", FILLS(rate_scaling), .affects = AFFECTS_RATE, .type = KEY_CHOICE,
     .words = "none,linear,sqrt", .default_text = "none", .only_trains = true,
     .help = "linear or sqrt multiplies the rate by batch / 64, or by its root"},
    {.name = "together", FILLS(together), .affects = AFFECTS_SIZE, .type = KEY_CHOICE,
     .words = "none,seed,learning_rate", .default_text = "none",
     .help = "seed, learning_rate or both: one cell trains a model for each value"},
    {.name = "task", FILLS(task), .affects = AFFECTS_TASK, .type = KEY_CHOICE,
     .words = "train,infer", .default_text = "train",
     .help = "infer times requests for predictions, from weights that it supplies"},
    {.name = "input", FILLS(input), .affects = AFFECTS_TASK, .type = KEY_CHOICE,
     .words = "host,device", .default_text = "host",
     .help = "with task = infer, where a request's images are when its clock starts"},

    {.name = "threads", FILLS(threads), .affects = AFFECTS_CORES, .type = KEY_INTEGER, .least = 1,
     .most = 4096, .default_text = "1", .reserved = true,
     .help = "the most that a variant may use"},
    {.name = "ranks", FILLS(ranks), .affects = AFFECTS_CORES, .type = KEY_INTEGER, .least = 1,
     .most = 4096, .default_text = "1", .help = "MPI processes, for a variant that uses them"},
    {.name = "offload", FILLS(offload), .affects = AFFECTS_KERNELS, .type = KEY_CHOICE,
     .words = "local,remote", .default_text = "local",
     .help = "remote runs OpenMP target regions in a server, over MPI"},
    {.name = "offload_servers", FILLS(offload_servers), .affects = AFFECTS_KERNELS,
     .type = KEY_INTEGER, .least = 1, .most = 256, .default_text = "1",
     .help = "how many such servers; each is a device"},
    {.name = "offload_compression", FILLS(compresses), .affects = AFFECTS_KERNELS,
     .type = KEY_CHOICE, .words = "none,zstd", .default_text = "none",
     .help = "zstd compresses large copies to and from the servers"},
    {.name = "load", FILLS(load), .affects = AFFECTS_LOADING, .type = KEY_CHOICE,
     .words = "once,read,mmap", .default_text = "once",
     .help = "read or mmap times the loading of an unpacked copy, for each sample"},
    {.name = "load_threads", FILLS(load_threads), .affects = AFFECTS_LOADING, .type = KEY_INTEGER,
     .least = 1, .most = 256, .default_text = "1", .help = "threads for that loading"},
    {.name = "tuned", FILLS(tuned), .affects = AFFECTS_TUNING, .type = KEY_CHOICE,
     .words = "no,yes,tiling", .default_text = "no",
     .help = "yes takes the options that `tune` stored, and tiling only its shapes"},
    {.name = "vary", .affects = AFFECTS_LAYOUT, .type = KEY_TEXT, .words = "all,none",
     .default_text = "none", .help = "options to vary one at a time from their defaults, or all"},

    {.name = "repeats", FILLS(stopping.repeats), .affects = AFFECTS_MEASURING, .type = KEY_INTEGER,
     .least = 1, .most = STOPPING_MOST_SAMPLES, .default_text = "6", .reserved = true,
     .help = "the least number of samples; under 6, the exact number"},
    {.name = "max_noise", FILLS(stopping.max_noise), .affects = AFFECTS_MEASURING,
     .type = KEY_PERCENT, .most = 1, .default_text = "2%", .reserved = true,
     .help = "stop once the median time is known this closely"},
    {.name = "budget", FILLS(stopping.budget_s), .affects = AFFECTS_MEASURING, .type = KEY_SECONDS,
     .most = 1e7, .default_text = "10", .reserved = true,
     .help = "stop once the cell's samples have taken this many seconds"},
    {.name = "timeout", FILLS(timeout_s), .affects = AFFECTS_MEASURING, .type = KEY_SECONDS,
     .least = 0.001, .most = 1e7, .default_text = "600", .reserved = true,
     .help = "seconds for one sample"},
    {.name = "check", FILLS(checks_fully), .affects = AFFECTS_MEASURING, .type = KEY_CHOICE,
     .words = "auto,full", .default_text = "auto", .reserved = true,
     .help = "no effect: every sample is compared with the reference"},
    {.name = "profile", FILLS(profiles), .affects = AFFECTS_MEASURING, .type = KEY_CHOICE,
     .words = "no,yes", .default_text = "no",
     .help = "yes adds a profiled run of each cell, which is in no timing"},
    {.name = "max_memory", FILLS(most_memory_bytes), .affects = AFFECTS_MEASURING,
     .type = KEY_BYTES, .least = 0x1p20, .most = 0x1p50,
     .help = "for one sample, as 512M or 8G; left out, 90% of the machine's"},
    {.name = "launcher", FILLS(launcher), .affects = AFFECTS_MEASURING, .type = KEY_COMMAND,
     .help = "starts ranks and servers, given -n N PROGRAM; left out, mpirun"},
};
/* clang-format on */
const size_t key_count = COUNT_OF(keys);

const struct key *keys_find(const char *name) {
    FOR_EACH (key, keys, key_count)
        if (strcmp(key->name, name) == 0)
            return key;
    return NULL;
}
