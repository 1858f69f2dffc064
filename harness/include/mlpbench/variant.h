/* The mlpbench plugin interface, version 1. SPDX-License-Identifier: MIT
 *
 * A plugin trains inputs -> hidden (ReLU) -> classes (softmax) by plain SGD. The harness owns the
 * data, the initial weights, the sample order, the clock and the score; the plugin receives the
 * first three and returns weights.
 *
 * Every struct starts with its size and only ever grows at the end, so a plugin built against this
 * header keeps loading. Before reading a field that a later header adds, check `size`. */
#ifndef MLPBENCH_VARIANT_H
#define MLPBENCH_VARIANT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a hook returns. Use the `fail` and `decline` services, which also record the reason. */
enum mlpbench_status { MLPBENCH_OK = 0, MLPBENCH_FAILED = 1, MLPBENCH_DECLINED = 2 };

/* The least precise format that the operands of a matrix product may take. Sums and master weights
 * are at least fp32. */
enum mlpbench_precision {
    MLPBENCH_FP64 = 1,
    MLPBENCH_FP32 = 2,
    MLPBENCH_TF32 = 4,
    MLPBENCH_FP16 = 8,
    MLPBENCH_BF16 = 16
};

/* What a report takes a variant for. V1 to V6 are the versions of the paper that mlpbench
 * reproduces: V1 is the baseline of every speed-up. A peer is what a user would pick instead of
 * writing a kernel; it should report its version as a fact of its own name. */
enum mlpbench_role {
    MLPBENCH_CONTENDER = 0,
    MLPBENCH_V1 = 1,
    MLPBENCH_V2 = 2,
    MLPBENCH_V3 = 3,
    MLPBENCH_V4 = 4,
    MLPBENCH_V5 = 5,
    MLPBENCH_V6 = 6,
    MLPBENCH_PEER = 7
};

/* Valid until the process ends. Strings are copied. Ranges may be used from any thread, the rest
 * only from the thread that called the hook. */
struct mlpbench_services {
    size_t size;
    /* Record a reason and return MLPBENCH_FAILED: the cell becomes `failed`. */
    int (*fail)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    /* Record a reason and return MLPBENCH_DECLINED: from `probe` or `create`, it is `skipped`. */
    int (*decline)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    /* In `create`: this cell leaves the workload on purpose. It is timed and shown as `departs`,
     * its checks are recorded but not enforced, and it enters no speed-up. */
    void (*depart)(const char *reason);
    /* An NVTX range, inside the harness's range for the phase. */
    void (*push_range)(const char *name);
    void (*pop_range)(void);
    /* A number kept with the sample, or a text kept with the cell. The last value of a name wins.
     */
    void (*report_metric)(const char *name, double value);
    void (*report_fact)(const char *name, const char *value);
};

/* What a cell with `task = infer` asks: `count` requests of `rows` images. Both arrays start on a
 * page and fill whole pages, so that `create` may pin them. */
struct mlpbench_requests {
    size_t size;
    uint32_t count, rows;
    /* If so, `create` may copy the pixels to where the variant computes, in any layout and format.
     * If not, a request's pixels are there only while it is being answered. */
    uint32_t on_device;
    const uint8_t *pixels; /* [count][rows][inputs] */
    uint32_t *answers;     /* [rows], which `answer` fills with the predicted classes */
};

/* One cell. It and all that it points to are read-only, and valid until `destroy` returns. */
struct mlpbench_job {
    size_t size;
    const struct mlpbench_services *services;
    uint32_t precision; /* one enum mlpbench_precision */
    uint32_t inputs, hidden, classes;
    uint32_t batch;   /* at most train_count */
    uint32_t threads; /* the most that the variant may compute on */
    uint32_t train_count, test_count;
    const uint8_t *train_pixels;  /* [train_count][inputs]; an input is pixel / 255 */
    const uint32_t *train_labels; /* [train_count], each below classes */
    const uint8_t *test_pixels;   /* [test_count][inputs] */
    /* Every count that `train_epoch` will be given, so that `create` can compile for each. */
    const uint32_t *counts;
    size_t count_count;
    const char *const *option_values; /* one for each of the variant's options, in its order */
    uint32_t ranks;                   /* MPI processes, this one included; see `serve` */
    /* Every count of models that `together` will be given is one of these two, which differ by at
     * most 1. Both are 0 if it will not be called. */
    uint32_t most_models, least_models;
    /* NULL, unless the job is to answer these. Nothing is then trained or evaluated. */
    const struct mlpbench_requests *requests;
};

/* The arrays are the harness's, and valid only during the call. They lie one after another in this
 * order, so all the weights can also be copied at once from w1. */
struct mlpbench_weights {
    size_t size;
    double *w1; /* [hidden][inputs] */
    double *b1; /* [hidden] */
    double *w2; /* [classes][hidden] */
    double *b2; /* [classes] */
};

/* Means over the epoch's samples, each taken before its own step. */
struct mlpbench_epoch {
    size_t size;
    double loss;     /* cross-entropy */
    double accuracy; /* 0 to 1; of equal logits, the lowest class is the prediction */
};

/* What `together` is to do with each model. */
enum mlpbench_action {
    MLPBENCH_SET_WEIGHTS = 0,
    MLPBENCH_TRAIN_EPOCH = 1,
    MLPBENCH_GET_WEIGHTS = 2
};

/* Networks of the job's shape that train independently. The arrays are valid only during the call.
 */
struct mlpbench_models {
    size_t size;
    uint32_t count, rows;
    double *weights;        /* [count][w1, b1, w2 and b2], to be set or got */
    const uint32_t *orders; /* [count][rows], for an epoch, like the rest */
    const double *rates;
    double *losses, *accuracies; /* to be filled as in struct mlpbench_epoch */
};

/* A key that sweeps can set. */
struct mlpbench_option {
    size_t size;
    const char *name;   /* lower-case letters, digits and '_' */
    const char *values; /* the choices, as "on,off"; NULL for any text */
    const char *default_value;
    const char *help;
};

/* Hooks return an enum mlpbench_status. They never exit, and they return with the device idle.
 * What they print shows with --verbose. `probe` and all after `destroy` may be NULL. */
struct mlpbench_variant {
    size_t size;
    const char *name;
    const char *summary; /* one line for `mlpbench list`; may be NULL */
    const char *build;   /* compiler and flags, kept in results; may be NULL */
    uint32_t precisions; /* enum mlpbench_precision values, joined by | */
    uint32_t default_precision;
    const struct mlpbench_option *options;
    size_t option_count;

    /* Declines if the variant cannot run on this machine. Called before `create`. */
    int (*probe)(const struct mlpbench_services *services);
    /* Allocates, compiles and uploads the data. Once *context is set, `destroy` will be called with
     * it, even if `create` goes on to fail. */
    int (*create)(const struct mlpbench_job *job, void **context);
    /* Copies the weights in and forgets all earlier training. It is untimed, so it may copy and
     * convert but not compute. */
    int (*set_weights)(void *context, const struct mlpbench_weights *weights);
    /* One SGD step on the mean cross-entropy of each `batch` rows of `order`, the short last batch
     * included. `order` holds `count` distinct row numbers, each below train_count. */
    int (*train_epoch)(void *context, const uint32_t *order, uint32_t count, double rate,
                       struct mlpbench_epoch *epoch);
    /* Fills all four arrays. Untimed, like `set_weights`. Training may go on after it. */
    int (*get_weights)(void *context, struct mlpbench_weights *weights);
    /* Writes the predicted class of each of the test_count test images. */
    int (*evaluate)(void *context, uint32_t *predictions);
    void (*destroy)(void *context);
    /* For a variant that uses MPI. The harness then launches `ranks` processes for each sample, and
     * calls the hooks above in rank 0, for one job. Each other rank calls `probe` and then this,
     * which returns once rank 0 has told it to. The variant initialises and finalises MPI. If this
     * fails, the cell does; all else that it reports is dropped. */
    int (*serve)(const struct mlpbench_services *services);

    /* The options that `mlpbench tune` may search, as "a,b", or NULL. Each must have choices, and
     * no choice may change the workload; decline a combination that cannot run. The first are tile
     * and block shapes, and the second the order and overlap of the independent pieces of a step.
     */
    const char *tiling_options, *ordering_options;

    /* The options whose value is a size such as 64M, or else their default, as "a,b"; or NULL. The
     * harness refuses any other value, and the job has the size as a number of bytes. */
    const char *size_options;
    uint32_t role; /* one enum mlpbench_role */

    /* For cells with the key `together`. It does what `set_weights`, `train_epoch` or `get_weights`
     * does, under the same rules, to each of many models. They are apart from the one that those
     * hooks have. A model that stops being finite must not disturb the others, or later ones.
     * Without this hook, the models are trained in turn. */
    int (*together)(void *context, uint32_t action, struct mlpbench_models *models);

    /* For cells with `task = infer`, which are skipped without `answer`. After `set_weights`, a run
     * of requests lies between the two untimed hooks. The harness does not wait for the device
     * during a run, so a kernel may stay resident. It must end when the process does. */
    int (*start_requests)(void *context);
    int (*answer)(void *context, uint32_t request);
    int (*stop_requests)(void *context);
};

/* The one symbol that a plugin defines. */
extern const struct mlpbench_variant mlpbench_variant_v1 __attribute__((visibility("default")));

#ifdef __cplusplus
}
#endif

#endif
