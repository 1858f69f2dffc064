#include "sweep/process.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/prefix.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 50, SCHEDULER_MS = 2000, NO_STATUS = -1 };

const char *process_text(char *field, size_t size) {
    field[size - 1] = '\0';
    return text_make_printable(field);
}

const char *process_status(enum process_outcome outcome) {
    if (outcome == PROCESS_DECLINED)
        return STATUS_SKIPPED;
    return outcome == PROCESS_TIMED_OUT ? STATUS_TIMEOUT : STATUS_FAILED;
}

double process_usual_memory_bytes(void) {
    return 0.9 * fingerprint_memory_bytes();
}

static struct reply *reply_of(struct process *process) {
    return &((struct exchange *)process->exchange.bytes)->reply;
}

/* sources[i] becomes descriptor i of the worker; -1 leaves it closed. Returns 0 or an errno. */
static int spawn(pid_t *child, char *const arguments[], const int sources[FD_END]) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* Through higher numbers, since a source may have the number that another one is to get. */
    int moved[FD_END];
    for (int i = 0; i < FD_END; i++) {
        moved[i] = sources[i] < 0 ? -1 : fcntl(sources[i], F_DUPFD_CLOEXEC, FD_END);
        if (moved[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, moved[i], i);
    }
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    int cause = posix_spawn(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < FD_END; i++)
        if (moved[i] >= 0)
            close(moved[i]);
    return cause;
}

static bool receive_int(int socket, int *value) {
    return recv(socket, value, sizeof *value, MSG_WAITALL) == sizeof *value;
}

bool process_start(struct process *process, const char *plugin_path, const struct dataset *dataset,
                   struct error *error) {
    if (!shared_memory_create(&process->exchange, sizeof(struct exchange), error))
        return false;
    int commands[2] = {-1, -1}, lifeline[2] = {-1, -1}, output[2] = {-1, -1};
    char *arguments[] = {prefix_path(PREFIX_WORKER), (char *)plugin_path, NULL};
    bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, commands) == 0 &&
                     socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, lifeline) == 0 &&
                     pipe2(output, O_CLOEXEC) == 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
    const int sources[FD_END] = {-1,
                                 output[1],
                                 output[1],
                                 commands[1],
                                 lifeline[1],
                                 process->exchange.descriptor,
                                 dataset ? dataset->memory.descriptor : -1};
    int cause = connected ? spawn(&process->keeper, arguments, sources) : errno;
    int *ends[] = {commands, lifeline, output};
    for (size_t i = 0; i < 3; i++)
        for (size_t end = cause ? 0 : 1; end < 2; end++)
            if (ends[i][end] >= 0)
                close(ends[i][end]);
    if (cause) {
        process->keeper = 0;
        error_format(error, "cannot start %s: %s", arguments[0], strerror(cause));
    } else {
        process->commands = commands[0];
        process->lifeline = lifeline[0];
        process->output = output[0];
        receive_int(process->lifeline, &process->worker);
    }
    free(arguments[0]);
    return !cause;
}

/* Keeps the end of what the worker prints, which often says why it died. False at the end of it. */
static bool read_output(struct process *process) {
    char block[PROCESS_TAIL_BYTES], *tail = process->output_tail;
    ssize_t size = -1;
    while (process->output_bytes <= PROCESS_MOST_OUTPUT_BYTES &&
           (size = read(process->output, block, sizeof block)) > 0) {
        size_t held = strlen(tail), room = PROCESS_TAIL_BYTES - (size_t)size;
        size_t kept = held < room ? held : room;
        memmove(tail, tail + held - kept, kept);
        memcpy(tail + kept, block, (size_t)size);
        tail[kept + (size_t)size] = '\0';
        process->output_bytes += (size_t)size;
    }
    return size != 0;
}

/* Has the keeper end everything. Returns the worker's wait status, or NO_STATUS. */
static int stop(struct process *process) {
    int status = NO_STATUS;
    shutdown(process->lifeline, SHUT_WR);
    receive_int(process->lifeline, &status);
    waitpid(process->keeper, NULL, 0);
    read_output(process);
    close(process->commands);
    close(process->lifeline);
    close(process->output);
    process->keeper = process->worker = 0;
    return status;
}

/* Memory that no file backs, which is what can run out. */
static double memory_bytes(pid_t worker) {
    char path[64], line[128] = "", *at = line;
    snprintf(path, sizeof path, "/proc/%d/statm", worker);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    double pages[3] = {0}; /* mapped, resident, shared */
    if (fgets(line, sizeof line, file))
        for (size_t i = 0; i < 3; i++)
            pages[i] = strtod(at, &at);
    fclose(file);
    return (pages[1] - pages[2]) * (double)sysconf(_SC_PAGESIZE);
}

/* Slurm ends a job's processes one after another. A worker that goes just before this process must
 * not leave its cell failed for good. */
static void wait_for_the_scheduler(void) {
    for (int waited = 0; getenv("SLURM_JOB_ID") && waited < SCHEDULER_MS && !interrupt_signal();
         waited += TICK_MS)
        usleep(1000 * TICK_MS);
}

/* Adds what the worker was doing and the last thing that it printed to the reason. */
static enum process_outcome explain(struct process *process, enum process_outcome outcome) {
    const char *activity = PROCESS_TEXT(reply_of(process)->activity);
    char *tail = text_trim(process->output_tail), *last_line = strrchr(tail, '\n');
    char *reason =
        text_format("%s while %s", process->reason.text, *activity ? activity : "starting");
    if (*tail && process->output_bytes <= PROCESS_MOST_OUTPUT_BYTES)
        text_join(&reason, "; ", "its last output was: %.300s", last_line ? last_line + 1 : tail);
    error_format(&process->reason, "%s", text_make_printable(reason));
    free(reason);
    wait_for_the_scheduler();
    return interrupt_signal() ? PROCESS_INTERRUPTED : outcome;
}

static enum process_outcome explain_death(struct process *process, int status) {
    struct error *reason = &process->reason;
    if (status == NO_STATUS)
        error_format(reason, "its processes were killed");
    else if (WIFEXITED(status))
        error_format(reason, "it exited with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGKILL)
        error_format(reason, "it was killed by SIGKILL, as happens when memory runs out,");
    else
        error_format(reason, "it crashed with signal %d (%s)", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
    return explain(process, PROCESS_FAILED);
}

/* PROCESS_DONE if the worker is within its limits. */
static enum process_outcome check_limits(struct process *process, bool waiting) {
    const struct process_limits *limits = &process->limits;
    if (process->output_bytes > PROCESS_MOST_OUTPUT_BYTES) {
        error_format(&process->reason, "it flooded stdout or stderr with more than %d MiB",
                     PROCESS_MOST_OUTPUT_BYTES >> 20);
        return PROCESS_FAILED;
    }
    if (!waiting)
        return PROCESS_DONE;
    if (interrupt_signal())
        return PROCESS_INTERRUPTED;
    if (memory_bytes(process->worker) > limits->most_memory_bytes) {
        error_format(&process->reason, "it ran out of memory (max_memory is %.0f MiB)",
                     limits->most_memory_bytes / 0x1p20);
        return PROCESS_FAILED;
    }
    if (clock_now_s() - limits->started_s > limits->timeout_s) {
        error_format(&process->reason, "it passed the timeout of %g s", limits->timeout_s);
        return PROCESS_TIMED_OUT;
    }
    return PROCESS_DONE;
}

/* Waits for a reply or, if `for_exit`, for a clean exit. */
static enum process_outcome await(struct process *process, bool for_exit) {
    struct pollfd watched[] = {{for_exit ? -1 : process->commands, POLLIN, 0},
                               {process->lifeline, POLLIN, 0},
                               {process->output, POLLIN, 0}};
    for (;;) {
        char echo;
        bool ready = poll(watched, 3, TICK_MS) > 0, replied = false;
        if (ready && watched[2].revents && !read_output(process))
            watched[2].fd = -1;
        if (ready && watched[0].revents && !(replied = recv(process->commands, &echo, 1, 0) == 1))
            watched[0].fd = -1;
        bool ended = ready && watched[1].revents;
        enum process_outcome outcome = check_limits(process, !replied && !ended);
        if (outcome != PROCESS_DONE) {
            stop(process);
            return explain(process, outcome);
        }
        if (replied)
            return PROCESS_DONE;
        if (ended) {
            int status = stop(process);
            return for_exit && status == 0 ? PROCESS_DONE : explain_death(process, status);
        }
        if (process->limits.tick)
            process->limits.tick(process->limits.user);
    }
}

enum process_outcome process_end(struct process *process) {
    shutdown(process->commands, SHUT_WR);
    return await(process, true);
}

enum process_outcome process_command(struct process *process, enum command command) {
    char byte = (char)command;
    send(process->commands, &byte, 1, MSG_NOSIGNAL);
    enum process_outcome outcome = await(process, false);
    struct reply *reply = reply_of(process);
    if (outcome != PROCESS_DONE || reply->status == REPLY_OK)
        return outcome;

    struct error reason;
    error_format(&reason, "%s", PROCESS_TEXT(reply->reason));
    bool may_decline = command == COMMAND_DESCRIBE || command == COMMAND_PREPARE;
    if (reply->status == REPLY_DECLINED && may_decline) {
        outcome = PROCESS_DECLINED;
    } else if (reply->status == REPLY_NOT_A_PLUGIN) {
        outcome = PROCESS_NOT_A_PLUGIN;
    } else {
        outcome = PROCESS_FAILED;
        error_format(&reason, "it failed while %s: %s", PROCESS_TEXT(reply->activity), reason.text);
    }
    process_end(process);
    process->reason = reason;
    return interrupt_signal() ? PROCESS_INTERRUPTED : outcome;
}

void process_free(struct process *process) {
    if (process->keeper)
        stop(process);
    shared_memory_free(&process->exchange);
    *process = (struct process){0};
}
