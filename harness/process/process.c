#include "process/process.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/resources.h"
#include "base/text.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 50, SCHEDULER_MS = 2000, NO_STATUS = -1 };

/* How long a launcher may take to notice that rank 0 is gone. */
#define LAUNCHER_PATIENCE_S 5

/* How many timeouts a stopped worker is waited for. */
#define STOP_PATIENCE 5

enum event { EVENT_ARRIVAL, EVENT_REPLY, EVENT_EXIT };

const char *process_text(char *field, size_t size) {
    field[size - 1] = '\0';
    return text_make_printable(field);
}

enum cell_status process_status(enum process_outcome outcome) {
    if (outcome == PROCESS_DECLINED)
        return CELL_SKIPPED;
    return outcome == PROCESS_TIMED_OUT ? CELL_TIMEOUT : CELL_FAILED;
}

/* By their words, which survive a plugin, its libraries, Python and a launcher, as errno does not.
 */
bool process_name_shortage(struct error *error) {
    static const char *const shortages[][2] = {
        {"Too many open files", "descriptors (ulimit -n)"},
        {"Resource temporarily unavailable", "processes or threads (ulimit -u, -v)"},
        {"can't start new thread", "processes or threads (ulimit -u, -v)"},
        {"failed to map segment", "address space (ulimit -v)"},
        {"File too large", "room in a file (ulimit -f)"},
        {"No space left on device", "disk space"},
        {"Disk quota exceeded", "disk quota"},
    };
    for (size_t i = 0; i < COUNT_OF(shortages); i++)
        if (strstr(error->text, shortages[i][0]))
            return !error_set(error, "the machine is short of %s: %s", shortages[i][1],
                              error->text);
    return false;
}

double process_usual_memory_bytes(void) {
    return 0.9 * resources_memory_bytes();
}

static struct reply *reply_of(struct process *process) {
    return &((struct exchange *)process->exchange.bytes)->reply;
}

static void close_door(struct process *process) {
    if (process->door >= 0)
        close(process->door);
    process->door = -1;
}

static void note_pause(struct process *process) {
    process->was_paused = true;
    process->limits.started_s = clock_now_s();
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
        if (memmem(block, (size_t)size, PAUSE_MESSAGE, strlen(PAUSE_MESSAGE)))
            note_pause(process);
    }
    return size != 0;
}

/* Has the supervisor end everything. Returns the worker's wait status, or NO_STATUS. */
static int stop(struct process *process) {
    int status = NO_STATUS;
    shutdown(process->lifeline, SHUT_WR);
    recv(process->lifeline, &status, sizeof status, MSG_WAITALL);
    waitpid(process->supervisor, NULL, 0);
    read_output(process);
    close(process->commands);
    close(process->lifeline);
    close(process->output);
    close_door(process);
    process->supervisor = process->worker = 0;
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

/* `outcome`, unless the reason for it is no fault of the plugin. */
static enum process_outcome blame(struct process *process, enum process_outcome outcome) {
    if (interrupt_signal())
        return PROCESS_INTERRUPTED;
    return process_name_shortage(&process->reason) ? PROCESS_MACHINE_FAULT : outcome;
}

/* Adds what the worker was doing and the last thing that it printed to the reason. */
static enum process_outcome explain(struct process *process, enum process_outcome outcome) {
    const char *activity = PROCESS_TEXT(reply_of(process)->activity);
    char *tail = text_trim(process->output_tail), *last_line = strrchr(tail, '\n');
    char *reason =
        text_format("%s while %s", process->reason.text, *activity ? activity : "starting");
    char *last =
        process->role ? launch_last_words(tail) : text_copy(last_line ? last_line + 1 : tail);
    if (*last && process->output_bytes <= PROCESS_MOST_OUTPUT_BYTES)
        text_join(&reason, "; ", "its last output was: %.*s", process->role ? 600 : 300, last);
    free(last);
    error_format(&process->reason, "%s", text_make_printable(reason));
    free(reason);
    wait_for_the_scheduler();
    return interrupt_signal() ? PROCESS_INTERRUPTED : outcome;
}

static enum process_outcome explain_death(struct process *process, int status) {
    struct error *reason = &process->reason;
    const char *told = strstr(process->output_tail, MACHINE_MESSAGE);
    if (told) {
        told += strlen(MACHINE_MESSAGE);
        error_format(reason, "%.*s", (int)strcspn(told, "\n"), told);
        return blame(process, PROCESS_MACHINE_FAULT);
    }
    if (process->role && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NO_LAUNCHER) {
        char *words = launch_last_words(process->output_tail);
        error_format(reason, "%s", text_make_printable(words));
        free(words);
        return blame(process, PROCESS_DECLINED);
    }
    if (status == NO_STATUS)
        error_format(reason, "its processes were killed");
    else if (process->role && strcmp(process->role, ROLE_SERVER) == 0)
        error_format(reason, "an offload server, or its client on rank 0, was lost");
    else if (process->role)
        error_format(reason, "a rank was lost");
    else if (WIFEXITED(status))
        error_format(reason, "it exited with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGKILL)
        error_format(reason, "it was killed by SIGKILL, as happens when memory runs out,");
    else
        error_format(reason, "it crashed with signal %d (%s)", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
    return blame(process, explain(process, PROCESS_FAILED));
}

static bool is_stopped_in(const struct procfs_entry *entry, pid_t session) {
    return entry->is_stopped && entry->session == session;
}

static enum process_outcome check_time(struct process *process) {
    const struct process_limits *limits = &process->limits;
    double now_s = clock_now_s(); /* first, so that a pause which it includes is counted below */
    bool was_stopped = process->is_stopped, is_late = now_s - limits->started_s > limits->timeout_s;
    process->is_stopped = is_late && procfs_any(is_stopped_in, process->supervisor);
    int pauses = interrupt_pauses();
    if (pauses != process->pauses_seen || (was_stopped && !process->is_stopped)) {
        process->pauses_seen = pauses;
        note_pause(process);
    } else if (is_late && !process->is_stopped) {
        error_format(&process->reason, "it passed the timeout of %g s", limits->timeout_s);
        return PROCESS_TIMED_OUT;
    } else if (now_s - limits->started_s > STOP_PATIENCE * limits->timeout_s) {
        error_format(&process->reason, "it was stopped by a signal, and never continued,");
        return PROCESS_MACHINE_FAULT;
    }
    return PROCESS_DONE;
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
    return check_time(process);
}

static bool admit(struct process *process) {
    int guest = launch_admit(process->door, process->exchange.descriptor, process->dataset,
                             &process->worker);
    if (guest < 0)
        return false;
    close(process->commands);
    process->commands = guest;
    close_door(process);
    return true;
}

static enum process_outcome await(struct process *process, enum event event) {
    const int sources[] = {
        [EVENT_ARRIVAL] = process->door, [EVENT_REPLY] = process->commands, [EVENT_EXIT] = -1};
    struct pollfd watched[] = {
        {sources[event], POLLIN, 0}, {process->lifeline, POLLIN, 0}, {process->output, POLLIN, 0}};
    for (double give_up_s = INFINITY;;) {
        char echo;
        bool ready = poll(watched, 3, TICK_MS) > 0, happened = false;
        if (ready && watched[2].revents && !read_output(process))
            watched[2].fd = -1;
        if (ready && watched[0].revents && event == EVENT_ARRIVAL) {
            happened = admit(process);
        } else if (ready && watched[0].revents &&
                   !(happened = recv(process->commands, &echo, 1, 0) == 1)) {
            watched[0].fd = -1;
            give_up_s = process->role ? clock_now_s() + LAUNCHER_PATIENCE_S : INFINITY;
        }
        bool ended = (ready && watched[1].revents) || clock_now_s() > give_up_s;
        enum process_outcome outcome = check_limits(process, !happened && !ended);
        if (outcome != PROCESS_DONE) {
            stop(process);
            return explain(process, outcome);
        }
        if (happened)
            return PROCESS_DONE;
        if (ended) {
            int status = stop(process);
            return event == EVENT_EXIT && status == 0 ? PROCESS_DONE
                                                      : explain_death(process, status);
        }
        if (process->limits.tick)
            process->limits.tick(process->limits.user);
    }
}

enum process_outcome process_end(struct process *process) {
    shutdown(process->commands, SHUT_WR);
    return await(process, EVENT_EXIT);
}

enum process_outcome process_command(struct process *process, enum command command) {
    enum process_outcome outcome =
        process->door >= 0 ? await(process, EVENT_ARRIVAL) : PROCESS_DONE;
    if (outcome != PROCESS_DONE)
        return outcome;
    char byte = (char)command;
    send(process->commands, &byte, 1, MSG_NOSIGNAL);
    outcome = await(process, EVENT_REPLY);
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
    if (process->role)
        stop(process); /* the other ranks may be waiting for this one */
    else
        process_end(process);
    process->reason = reason;
    return blame(process, outcome);
}

void process_free(struct process *process) {
    if (process->supervisor)
        stop(process);
    shared_memory_free(&process->exchange);
    *process = (struct process){0};
}
