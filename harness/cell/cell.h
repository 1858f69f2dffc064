/* A cell of a result, as it is parsed once from its record. docs/reference/results.md has the
 * record. Texts are interned or borrowed from the record, and are NULL where it has none. */
#pragma once

#include "analysis/statistics.h"
#include "base/array.h"
#include "base/intern.h"
#include "cell/measures.h"
#include "cell/params.h"

enum cell_status {
    CELL_PENDING,
    CELL_OK,
    CELL_SKIPPED,
    CELL_FAILED,
    CELL_TIMEOUT,
    CELL_WRONG,
    CELL_DIVERGED,
    CELL_DEPARTS,
    CELL_UNKNOWN_STATUS
};
extern const char *const cell_status_names[CELL_UNKNOWN_STATUS];

struct epoch {
    double loss, accuracy;
};

struct sample {
    double measures[MEASURE_COUNT]; /* NAN where it has none */
    size_t round, epoch_count;
    struct epoch *epochs;
    const char *disturbed;
    bool used_gpu;
    const json_t *metrics, *offload; /* their names are the plugin's and the server's own */
};

/* The calls of one name in one phase of a profiled run. */
struct tally {
    const char *list, *phase, *name; /* the list is "ranges", "kernels", "api_calls" or "copies" */
    double calls, time_s, bytes;
    /* Of a kernel's longest launch, or NAN. */
    double registers, shared_bytes, occupancy;
    const char *limited_by;
};

struct profile {
    bool exists;
    const char *error, *timeline, *no_counters;
    double timed_s, requests;             /* of its training, or of its run of requests */
    double tensor_active_s, memory_bytes; /* from the counters, or NAN */
    double gpu_busy_s, dropped_records, events_not_in_timeline;
    struct tally *tallies;
    size_t tally_count;
};

/* The least that its time could be on its device. Without one, it may still have a note. */
struct cell_floor {
    double seconds, operations, bytes; /* all numbers are NAN without one */
    double operations_per_s, cache_bytes_per_s, memory_bytes_per_s;
    const char *resource, *note;
};

/* One of the models that a cell trains together. */
struct model_score {
    uint64_t seed;
    double learning_rate, test_accuracy, test_loss;
    const char *status_name;
};

/* A plugin's file. */
struct plugin_build {
    const char *file, *checksum;
};

struct cell {
    json_t *record; /* what goes back to the disk, with any fields that this version lacks */
    const struct result *result;

    /* What it is. */
    struct cell_params params;
    const char *key;   /* its identity */
    const char *label; /* the variant, precision and batch, and all else that is not a default */
    const json_t *machine;
    const char *machine_name; /* its GPU and CPU models */
    struct {
        const char *name;
        double inputs, classes, train_count, test_count;
    } dataset;
    struct plugin_build build;
    unsigned rung; /* 1 to 6 for the paper's V1 to V6, and otherwise 0 */
    bool is_peer, is_tuned;
    const struct setting *tuned_values;
    struct {
        const char *night, *started, *commit;
    } pinned; /* in a baseline */

    /* What came of it. */
    enum cell_status status;
    const char *status_name, *reason, *stopped_by, *departure;
    double test_accuracy, test_loss;
    struct epoch *epochs;
    struct sample *samples;     /* without those that are set aside */
    struct model_score *models; /* with these, its own scores and epochs are the best one's */
    size_t epoch_count, sample_count, model_count;
    unsigned check_draw; /* that its samples pass before the clock */
    double check_error;
    const char *last_sign; /* why its last sample is set aside, if it is */
    unsigned doubt;        /* how far such samples are ahead of the others */
    bool had_calm_run;
    double unseen_epoch_s; /* on a seed that its plugin had never met, or NAN */
    const json_t *facts;
    struct profile profile;
    struct cell_floor floor;
    bool failed_nightly;
};

enum cell_status cell_status_named(const char *name);

/* Whether it failed, timed out or was wrong. */
bool cell_status_is_fault(enum cell_status status);

/* Whether it has times to show: `ok` or `departs`, with at least one sample. */
bool cell_is_timed(const struct cell *cell);

/* Whether it needs no more samples, and no profiled run. */
bool cell_is_finished(const struct cell *cell);

/* Whether it may enter a ratio: it is `ok`, and all its keys are known. */
bool cell_is_comparable(const struct cell *cell);

/* The measure by which it is sampled, ranked and gated: train_s, or else latency_s. */
enum measure cell_time(const struct cell *cell);

/* The phase of its profile that has that work: "train" or "infer". */
const char *cell_timed_phase(const struct cell *cell);

/* For a timed cell. */
bool cell_ran_on_gpu(const struct cell *cell);

/* As params_group(), and for one machine. The second is for a cell like it, with those params. */
const char *cell_group(const struct cell *cell, unsigned affects);
const char *cell_group_with(const struct cell *cell, const struct cell_params *params,
                            unsigned affects);

/* "hidden=64 seed=2": the keys and options of the mask that are not at their defaults. */
const char *cell_label_of(const struct cell *cell, const struct cell_params *params,
                          unsigned affects);

/* The value that a key or option had, as text, or NULL if the record does not say. */
const char *cell_value_of(const struct cell *cell, const char *name);

/* Over the samples that have a number for it. */
struct summary cell_summary(const struct cell *cell, enum measure measure);
double cell_median(const struct cell *cell, enum measure measure);

/* The median of whatever `figure` makes of each sample, leaving out NAN. */
double cell_median_of(const struct cell *cell,
                      double (*figure)(const struct sample *, const void *), const void *user);

/* The finite values of a measure, or else of a plugin's metric, which "metric.NAME" always means.
 * Release with free(). */
#define CELL_METRIC_PREFIX "metric."
double *cell_values(const struct cell *cell, const char *name, size_t *count);

/* Release with free(). */
double *cell_positive_values(const struct cell *cell, enum measure measure, size_t *count);

/* How many times as large `cell`'s measure is as `base`'s, by statistics_ratio(). */
struct summary cell_ratio(const struct cell *cell, const struct cell *base, enum measure measure);

/* The epochs that it trained. With a target, that is the median over its samples. */
double cell_epochs(const struct cell *cell);

/* Whether it has lost the time or the `ok` that `base` had, or more accuracy than rounding can. */
bool cell_is_worse(const struct cell *cell, const struct cell *base);
