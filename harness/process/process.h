/* The parent's end of a worker process. Whatever the plugin does, these calls return. */
#pragma once

#include "cell/cell.h"
#include "process/launch.h"
#include "process/transcript.h"
#include "worker/protocol.h"

#include <sys/types.h>

enum process_outcome {
    PROCESS_DONE,
    PROCESS_DECLINED,
    PROCESS_NOT_A_PLUGIN,
    PROCESS_FAILED,
    PROCESS_TIMED_OUT,
    PROCESS_MACHINE_FAULT, /* which says nothing about the plugin */
    PROCESS_INTERRUPTED,
    PROCESS_RESTARTED, /* by its debugger: a new worker is waiting for the first command */
};

/* Set by the caller before it gives commands. A worker under a tool has no limits. */
struct process_limits {
    double started_s, timeout_s, most_memory_bytes;
    void (*tick)(void *user); /* called a few times a second; may be NULL */
    void *user;
};

/* Starts zeroed. */
struct process {
    struct process_limits limits;
    struct shared_memory exchange;
    struct error reason; /* for the last outcome that was not PROCESS_DONE */

    bool was_paused; /* it, or this process, was stopped and continued; the timeout began again */

    int pauses_seen;          /* of interrupt_pauses() */
    bool is_stopped;          /* when it was last looked at, which is only past the timeout */
    pid_t supervisor, worker; /* 0 when it is not running */
    int commands, lifeline, output;
    const char *role;        /* of the other ranks, if it was launched; otherwise NULL */
    const struct tool *tool; /* that it runs under, or NULL; borrowed */
    int door;        /* until rank 0 has come through it, or the tool has ended; otherwise -1 */
    bool is_awaited; /* at the door */
    int dataset;     /* borrowed */
    struct transcript transcript; /* empty under a tool */
};

/* `dataset` may be NULL for a worker that only describes, and `launch` for one that needs no
 * launcher or tool. Release with process_free(), whatever it returns. */
bool process_start(struct process *process, const char *plugin_path, const struct dataset *dataset,
                   const struct launch *launch, struct error *error);

/* Sends a command and waits for the reply. Any outcome but PROCESS_DONE and PROCESS_RESTARTED ends
 * the worker. */
enum process_outcome process_command(struct process *process, enum command command);

/* Lets the worker exit by itself, so that a profiler attached to it can write its data. */
enum process_outcome process_end(struct process *process);

/* Kills the worker, if it is running, and all that it started. */
void process_free(struct process *process);

/* The status that a cell gets for an outcome that is its plugin's doing. */
enum cell_status process_status(enum process_outcome outcome);

/* If the message tells of something that the machine ran out of, adds what and returns true. */
bool process_name_shortage(struct error *error);

/* The memory limit when max_memory is not given. */
double process_usual_memory_bytes(void);

/* A plugin can scribble on the exchange, so text is read from it only through this. */
#define PROCESS_TEXT(field) process_text(field, sizeof(field))
const char *process_text(char *field, size_t size);
