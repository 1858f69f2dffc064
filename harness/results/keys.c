#include "results/keys.h"

#include "analysis/stopping.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

const struct key keys[] = {
    {"variant", KEY_SUBJECT, KEY_TEXT, 0, 0, NULL, NULL,
     "a name from `mlpbench list`, v1 to v6, or the path of a plugin", true},
    {"precision", KEY_SUBJECT, KEY_CHOICE, 0, 0, "fp64,fp32,tf32,fp16,bf16,all", NULL,
     "fp64, fp32, tf32, fp16, bf16 or all; left out, the variant's default", true},
    {"batch", KEY_WORKLOAD, KEY_INTEGER, 1, 1e8, NULL, "64", "samples in one step", true},
    {"hidden", KEY_WORKLOAD, KEY_INTEGER, 1, 65536, NULL, "128", "hidden units", true},
    {"epochs", KEY_WORKLOAD, KEY_INTEGER, 1, 10000, NULL, "3", "passes over the training set",
     true},
    {"learning_rate", KEY_WORKLOAD, KEY_REAL, 1e-9, 1e6, NULL, "0.01", "SGD's step size", true},
    {"seed", KEY_WORKLOAD, KEY_INTEGER, 0, 0x1p53 - 1, NULL, "1",
     "decides the initial weights and the order", true},
    {"dataset", KEY_WORKLOAD, KEY_TEXT, 0, 0, NULL, "mnist",
     "mnist, or a folder, prefix or file of IDX, CSV or .npz data", true},
    {"train_samples", KEY_WORKLOAD, KEY_INTEGER, 1, 1e8, "all", "all",
     "train on this many of the first images", true},
    {"target_accuracy", KEY_WORKLOAD, KEY_ACCURACY, 0.0001, 1, "none", "none",
     "stop after the epoch that reaches this test accuracy, as 95%", false},
    {"rate_scaling", KEY_WORKLOAD, KEY_CHOICE, 0, 0, "none,linear,sqrt", "none",
     "linear or sqrt multiplies the rate by batch / 64, or by its root", false},
    {"threads", KEY_METHOD, KEY_INTEGER, 1, 4096, NULL, "1", "the most that a variant may use",
     true},
    {"ranks", KEY_METHOD, KEY_INTEGER, 1, 4096, NULL, "1",
     "MPI processes, for a variant such as data-parallel", false},
    {"offload", KEY_METHOD, KEY_CHOICE, 0, 0, "local,remote", "local",
     "remote runs OpenMP target regions in a server, over MPI", false},
    {"offload_servers", KEY_METHOD, KEY_INTEGER, 1, 256, NULL, "1", "how many; each is a device",
     false},
    {"offload_compression", KEY_METHOD, KEY_CHOICE, 0, 0, "none,zstd", "none",
     "zstd compresses large copies to and from them", false},
    {"load", KEY_METHOD, KEY_CHOICE, 0, 0, "once,read,mmap", "once",
     "read or mmap times the loading of an unpacked copy, for each sample", false},
    {"load_threads", KEY_METHOD, KEY_INTEGER, 1, 256, NULL, "1", "threads for that loading", false},
    {"tuned", KEY_METHOD, KEY_CHOICE, 0, 0, "no,yes,tiling", "no",
     "yes takes the options that `tune` stored, and tiling only its shapes", false},
    {"vary", KEY_LAYOUT, KEY_TEXT, 0, 0, "all,none", "none",
     "options to vary one at a time from their defaults, or all", false},
    {"repeats", KEY_CONTROL, KEY_INTEGER, 1, STOPPING_MOST_SAMPLES, NULL, "6",
     "the least number of samples; under 6, the exact number", true},
    {"max_noise", KEY_CONTROL, KEY_PERCENT, 0, 1, NULL, "2%",
     "stop once the median of train_s is known this closely", true},
    {"budget", KEY_CONTROL, KEY_SECONDS, 0, 1e7, NULL, "10",
     "or once the cell has spent this many seconds", true},
    {"timeout", KEY_CONTROL, KEY_SECONDS, 0.001, 1e7, NULL, "600", "seconds for one sample", true},
    {"check", KEY_CONTROL, KEY_CHOICE, 0, 0, "auto,full", "auto",
     "full runs the reference even when variants agree", true},
    {"profile", KEY_CONTROL, KEY_CHOICE, 0, 0, "no,yes", "no",
     "yes adds a profiled run of each cell, which is in no timing", false},
    {"max_memory", KEY_CONTROL, KEY_BYTES, 0x1p20, 0x1p50, NULL, NULL,
     "for one sample, as 512M or 8G; left out, 90% of the machine's", false},
    {"launcher", KEY_CONTROL, KEY_COMMAND, 0, 0, NULL, NULL,
     "starts ranks and servers, given -n N PROGRAM; left out, mpirun", false},
};
const size_t key_count = COUNT_OF(keys);

const struct key *keys_find(const char *name) {
    for (size_t i = 0; i < key_count; i++)
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

bool keys_is_default(const struct key *key, const json_t *value) {
    if (!key->default_text)
        return false;
    if (json_is_number(value))
        return json_number_value(value) == strtod(key->default_text, NULL);
    return json_is_string(value) && strcmp(json_string_value(value), key->default_text) == 0;
}
