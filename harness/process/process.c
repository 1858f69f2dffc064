#include "process/process.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/resources.h"
#include "base/text.h"
#include "process/explanation.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 50, SCHEDULER_MS = 2000 };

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

/* False at the end of it. */
static bool read_output(struct process *process) {
    bool is_open = transcript_read(&process->transcript, process->output);
    if (process->transcript.tells_of_pause)
        note_pause(process);
    process->transcript.tells_of_pause = false;
    return is_open;
}

/* Has the supervisor end everything. Returns the worker's wait status, if it is known. */
static int stop(struct process *process) {
    int status = EXPLANATION_NO_STATUS;
    shutdown(process->lifeline, SHUT_WR);
    recv(process->lifeline, &status, sizeof status, MSG_WAITALL);
    waitpid(process->supervisor, NULL, 0);
    for (struct pollfd output = {process->output, POLLIN, 0};
         !process->transcript.is_flooded && poll(&output, 1, 0) > 0 && read_output(process);)
        continue;
    if (process->tool)
        tool_reclaim_terminal(status);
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

/* Ends a worker that has broken a rule, which the reason names. */
static enum process_outcome cut_short(struct process *process, enum process_outcome outcome) {
    stop(process);
    explanation_add_circumstances(process);
    wait_for_the_scheduler();
    return interrupt_signal() ? PROCESS_INTERRUPTED : outcome;
}

/* For a worker, or its launcher or tool, that has ended by itself. */
static enum process_outcome take_end(struct process *process, enum event event) {
    int status = stop(process);
    bool is_well = status == 0 || (process->tool && process->tool->is_debugger);
    if (event == EVENT_EXIT && is_well && !transcript_report(&process->transcript))
        return PROCESS_DONE;
    enum process_outcome outcome = explanation_of_end(process, status, event == EVENT_EXIT);
    if (outcome == PROCESS_FAILED)
        wait_for_the_scheduler();
    return blame(process, outcome);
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
    if (process->transcript.is_flooded) {
        error_format(&process->reason, "it flooded stdout or stderr with more than %d MiB",
                     TRANSCRIPT_MOST_BYTES >> 20);
        return PROCESS_FAILED;
    }
    if (!waiting)
        return PROCESS_DONE;
    if (interrupt_signal())
        return PROCESS_INTERRUPTED;
    if (process->tool)
        return PROCESS_DONE;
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
    process->is_awaited = false;
    if (!process->tool)
        close_door(process);
    return true;
}

static enum process_outcome await(struct process *process, enum event event) {
    enum { DOOR, COMMANDS, LIFELINE, OUTPUT };
    struct pollfd watched[] = {
        [DOOR] = {process->door, POLLIN, 0},
        [COMMANDS] = {event == EVENT_REPLY ? process->commands : -1, POLLIN, 0},
        [LIFELINE] = {process->lifeline, POLLIN, 0},
        [OUTPUT] = {process->output, POLLIN, 0}};
    for (double give_up_s = INFINITY;;) {
        char echo;
        bool ready = poll(watched, COUNT_OF(watched), TICK_MS) > 0, happened = false;
        if (ready && watched[OUTPUT].revents && !read_output(process))
            watched[OUTPUT].fd = -1;
        if (ready && watched[DOOR].revents && admit(process))
            return event == EVENT_ARRIVAL ? PROCESS_DONE : PROCESS_RESTARTED;
        if (ready && watched[COMMANDS].revents &&
            !(happened = recv(process->commands, &echo, 1, 0) == 1)) {
            watched[COMMANDS].fd = -1;
            if (process->role && !process->tool)
                give_up_s = clock_now_s() + LAUNCHER_PATIENCE_S;
        }
        bool ended = (ready && watched[LIFELINE].revents) || clock_now_s() > give_up_s;
        enum process_outcome outcome = check_limits(process, !happened && !ended);
        if (outcome != PROCESS_DONE)
            return cut_short(process, outcome);
        if (happened)
            return PROCESS_DONE;
        if (ended)
            return take_end(process, event);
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
        process->is_awaited ? await(process, EVENT_ARRIVAL) : PROCESS_DONE;
    if (outcome != PROCESS_DONE)
        return outcome;
    char byte = (char)command;
    send(process->commands, &byte, 1, MSG_NOSIGNAL);
    outcome = await(process, EVENT_REPLY);
    struct reply *reply = reply_of(process);
    if (outcome != PROCESS_DONE)
        return outcome;
    if (transcript_report(&process->transcript)) /* UBSan, for one, lets a plugin go on */
        return cut_short(process, PROCESS_FAILED);
    if (reply->status == REPLY_OK)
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
    else if (process_end(process) == PROCESS_RESTARTED)
        return PROCESS_RESTARTED;
    process->reason = reason;
    return blame(process, outcome);
}

void process_free(struct process *process) {
    if (process->supervisor)
        stop(process);
    shared_memory_free(&process->exchange);
    transcript_clear(&process->transcript);
    *process = (struct process){0};
}
