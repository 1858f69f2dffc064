#include "process/explanation.h"

#include "base/text.h"
#include "process/backtrace.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static const char *activity_of(struct process *process) {
    const char *activity =
        PROCESS_TEXT(((struct exchange *)process->exchange.bytes)->reply.activity);
    return *activity ? activity : "starting";
}

void explanation_add_circumstances(struct process *process) {
    const struct transcript *transcript = &process->transcript;
    g_autofree char *tail = transcript_tail(transcript), *last = NULL;
    g_autofree char *headline = transcript_tell_report(transcript);
    g_autofree char *trace = backtrace_describe(transcript_text(transcript));
    /* A sanitizer may have let the plugin go on to another hook, and names the place itself. */
    g_autofree char *reason =
        headline ? text_format("a sanitizer found a fault: %s", headline)
                 : text_format("%s while %s", process->reason.text, activity_of(process));
    char *last_line = strrchr(tail, '\n');
    last = process->role ? launch_last_words(tail)
                         : text_copy(last_line ? last_line + 1 : text_trim(tail));
    if (!headline && *last && !transcript->is_flooded)
        text_join(&reason, "; ", "its last output was: %.*s", process->role ? 600 : 300, last);
    if (trace)
        text_join(&reason, "; ", "backtrace: %s", trace);
    error_format(&process->reason, "%s", text_make_printable(reason));
}

/* The worker's own status is known to the tool alone. */
static enum process_outcome explain_tool(struct process *process, int status, bool was_to_exit) {
    struct error *reason = &process->reason;
    const char *name = process->tool->name;
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (process->role && code == EXIT_NO_LAUNCHER) {
        error_format(reason, "its MPI launcher cannot be run");
        return PROCESS_DECLINED;
    }
    if (code == TOOL_FOUND_ERRORS)
        error_format(reason, "%s found errors", name);
    else if (process->is_awaited)
        error_format(reason, "%s ended with status %d, and never ran the worker", name, code);
    else if (was_to_exit)
        error_format(reason, "%s ended with status %d", name, code);
    else
        error_format(reason, "it ended under %s while %s", name, activity_of(process));
    return PROCESS_FAILED;
}

static void name_ending(struct process *process, int status) {
    struct error *reason = &process->reason;
    if (status == EXPLANATION_NO_STATUS)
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
}

/* Takes the reason from the first line with this message. Other threads and processes print at the
 * same time, so any amount may follow it. */
static bool is_told(struct process *process, const char *message) {
    const char *told = strstr(transcript_text(&process->transcript), message);
    if (!told)
        return false;
    told += strlen(message);
    error_format(&process->reason, "%.*s", (int)strcspn(told, "\n"), told);
    text_make_printable(process->reason.text);
    return true;
}

enum process_outcome explanation_of_end(struct process *process, int status, bool was_to_exit) {
    if (process->tool)
        return explain_tool(process, status, was_to_exit);
    if (is_told(process, CAUSE_MESSAGE))
        return PROCESS_FAILED;
    if (is_told(process, MACHINE_MESSAGE))
        return PROCESS_MACHINE_FAULT;
    if (process->role && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NO_LAUNCHER) {
        g_autofree char *tail = transcript_tail(&process->transcript);
        g_autofree char *words = launch_last_words(tail);
        error_format(&process->reason, "%s", text_make_printable(words));
        return PROCESS_DECLINED;
    }
    name_ending(process, status);
    explanation_add_circumstances(process);
    return PROCESS_FAILED;
}
