/* How the parent and a worker talk. The parent writes into the shared exchange and sends a command
 * byte; the worker acts, writes its reply there and sends the byte back. The exchange outlives a
 * crash, so the parent can still see how far the worker got. Both sides come from one build, so
 * nothing here is a public interface. */
#pragma once

#include "analysis/latencies.h"
#include "dataset/dataset.h"
#include "worker/profile_log.h"
#include "worker/traffic.h"
#include "workload/answer_set.h"
#include "workload/weights.h"

#include <sys/socket.h>

/* Descriptors that the worker inherits. */
enum { FD_COMMANDS = 3, FD_LIFELINE, FD_EXCHANGE, FD_DATASET, FD_END };

struct descriptors {
    int commands, exchange, dataset;
};

/* The program's arguments are one of:
 *
 *   PLUGIN                     a supervisor and its worker
 *   --work PLUGIN              that worker
 *   --launch COMMAND...        a supervisor and an MPI launcher, or a tool such as gdb
 *   --join DOOR ROLE PLUGIN    a rank or a lone worker, started by that command
 *   --cards [LIST]             prints the UUIDs of the cards that CUDA sees, or would see in LIST
 */
#define WORKER_WORK "--work"
#define WORKER_CARDS "--cards"
#define WORKER_LAUNCH "--launch"
#define WORKER_JOIN "--join"
#define ROLE_ALONE "alone"
#define ROLE_RANK "rank"
#define ROLE_SERVER "server"

/* What a line starts with, when a rank has only the launcher's output to give its reason in. */
#define RANK_MESSAGE "mlpbench: "
enum { EXIT_NO_LAUNCHER = 121 };

/* What any of these processes prints before a fault that is not the plugin's, and after a pause. */
#define MACHINE_MESSAGE "mlpbench, a fault of the machine: "
#define PAUSE_MESSAGE "mlpbench, stopped and continued"

/* What a Python variant's child prints before it kills a worker that cannot go on. */
#define CAUSE_MESSAGE "mlpbench, the cause of the failure: "

/* A crash writes such a line for each frame, innermost first: NUMBER OFFSET SYMBOL PATH follow. */
#define FRAME_MESSAGE "mlpbench, crashed in frame "

/* Variables. With the first, output is not to be buffered. With the second, it goes to the user's
 * terminal, so the messages above would reach nobody who wants them. */
#define VARIABLE_UNBUFFERED "MLPBENCH_WORKER_UNBUFFERED"
#define VARIABLE_ATTACHED "MLPBENCH_WORKER_ATTACHED"

/* Brings rank 0 the exchange and the dataset. */
union door_message {
    struct cmsghdr header;
    char room[CMSG_SPACE(2 * sizeof(int))];
};

/* A sample is PREPARE, TRAIN and FINISH. If it is scored between epochs, TRAIN takes only the
 * first, and GO_ON each of the others. Models that train together take a WAVE or more before a
 * TRAIN of no epochs, which hands over the one to evaluate. With task = infer, a sample is PREPARE
 * and ANSWER. Closing the socket makes the worker exit. */
enum command {
    COMMAND_DESCRIBE = 'd', /* load the plugin, fill in the description, probe */
    COMMAND_PREPARE = 'p',  /* set up, and run any check's steps on the exchange's weights */
    COMMAND_TRAIN = 't',    /* train from the exchange's weights, and return the new ones */
    COMMAND_GO_ON = 'g',    /* the same from where it stopped */
    COMMAND_WAVE = 'w',     /* as TRAIN, for each of the exchange's models */
    COMMAND_FINISH = 'f',   /* evaluate, destroy */
    COMMAND_ANSWER = 'a',   /* answer a run of requests from the exchange's weights, destroy */
};

/* Follows on from enum mlpbench_status. */
enum reply_status { REPLY_OK, REPLY_FAILED, REPLY_DECLINED, REPLY_NOT_A_PLUGIN };

enum {
    MOST_OPTIONS = 64,
    MOST_NOTES = 64, /* facts, and metrics */
    NAME_BYTES = 64,
    VALUE_BYTES = 256,
    REASON_BYTES = 1024,
};

struct wave {
    uint32_t models, rows, epochs;
    bool is_check;
};

struct request {
    uint32_t precision, hidden, batch, threads, ranks, train_samples, epochs, epochs_at_once;
    uint32_t check_calls, check_count;
    uint32_t most_models, least_models; /* in a wave; 0 if there are none */
    struct wave wave;                   /* the next one */
    uint32_t request_rows;              /* 0 unless it is to answer requests */
    bool requests_on_device;
    bool profiles, counts; /* with the second, the profile has only the GPU's counters */
    bool is_remote, compresses;
    double rate, check_rate;
    struct random
        orders; /* the workload's generator, after the weights were drawn; or the requests' */
    char option_values[MOST_OPTIONS][VALUE_BYTES];
};

/* What a sample's time goes on. The second call of get_weights shows what a copy alone costs. */
enum span_kind {
    SPAN_SETUP,
    SPAN_SET,
    SPAN_GET,
    SPAN_COPY,
    SPAN_SET_AGAIN, /* these two only if the first call was much slower than the second */
    SPAN_FRESH_COPY,
    SPAN_BETWEEN, /* the hooks, from set_weights on; the harness's own CPU time is left out */
    SPAN_TRAIN,
    SPAN_EVALUATE,
    SPAN_KINDS
};

/* What a first copy of the weights may cost beyond twice a second, which finds warm caches. */
#define PROTOCOL_COLD_COPY_S 1e-3

struct span {
    double wall_s, cpu_s;
    double own_s; /* the wall time, less what is surely a wait for a core */
};

struct reply {
    uint32_t status;
    char activity[NAME_BYTES]; /* as in "crashed while ..." */
    char reason[REASON_BYTES];
    char departure[VALUE_BYTES];
    char gpu_uuid[NAME_BYTES]; /* of the card that the plugin uses, if any */
    uint32_t ranks_on_card;
    struct span spans[SPAN_KINDS];
    double check_call_s;  /* the check's last call of train_epoch */
    uint32_t gets;        /* calls in SPAN_GET */
    bool weights_changed; /* between one of those and its copy */
    uint32_t requests;    /* with the untimed first ones */
    struct latencies latencies;
    int64_t peak_host_bytes;
    int cores; /* in the worker's affinity, before the plugin could narrow it */
    struct {
        char name[NAME_BYTES], value[VALUE_BYTES];
    } facts[MOST_NOTES];
    struct {
        char name[NAME_BYTES];
        double value;
    } metrics[MOST_NOTES];
    struct traffic traffic[PROFILE_PHASES][TRAFFIC_KINDS];
};

struct described_option {
    char name[NAME_BYTES], values[REASON_BYTES], default_value[VALUE_BYTES], help[VALUE_BYTES];
};

struct description {
    uint32_t complete, precisions, default_precision, option_count, has_ranks, has_together,
        has_answer, links_openmp, role;
    char name[NAME_BYTES], summary[VALUE_BYTES], build[REASON_BYTES];
    char tiling_options[REASON_BYTES], ordering_options[REASON_BYTES], size_options[REASON_BYTES];
    struct described_option options[MOST_OPTIONS];
};

/* The arrays of struct exchange_arrays follow it. */
struct exchange {
    struct request request;
    struct reply reply;
    struct description description;
    char loaded_files[1 << 20]; /* as in loaded_files.h, after DESCRIBE and FINISH */
};

struct epoch_record {
    double loss, accuracy, seconds;
};

/* Each array has an item for each model. */
struct model_arrays {
    double *weights, *rates;
    struct random *orders;
    struct epoch_record *epochs; /* [model][epoch of the wave] */
};

struct exchange_arrays {
    struct weights weights;
    struct epoch_record *epochs;
    struct model_arrays models;
    struct profile_log *profile; /* NULL unless the request is for one */
    uint32_t *check_order, *predictions;
    struct answer_set answers; /* if there are requests */
};

size_t protocol_exchange_bytes(const struct request *request, const struct dataset *dataset);
struct exchange_arrays protocol_arrays(struct exchange *exchange, const struct request *request,
                                       const struct dataset *dataset);
