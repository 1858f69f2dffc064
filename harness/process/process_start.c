#include "base/interrupt.h"
#include "base/prefix.h"
#include "base/program.h"
#include "process/process.h"
#include "worker/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Release with g_strfreev(). */
static GStrv environment_for(const struct tool *tool) {
    GStrv variables =
        g_environ_setenv(g_get_environ(), "UBSAN_OPTIONS", "print_stacktrace=1", false);
    variables = g_environ_setenv(variables, "PYTHONFAULTHANDLER", "1", false);
    if (tool || transcript_is_heard()) {
        variables = g_environ_setenv(variables, VARIABLE_UNBUFFERED, "1", true);
        variables = g_environ_setenv(variables, "PYTHONUNBUFFERED", "1", true);
    }
    return tool ? g_environ_setenv(variables, VARIABLE_ATTACHED, "1", true) : variables;
}

/* sources[i] becomes descriptor i of the worker; -1 leaves it alone. Returns 0 or an errno. */
static int spawn(pid_t *child, char *const arguments[], const int sources[FD_END],
                 const struct tool *tool) {
    g_auto(GStrv) variables = environment_for(tool);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!tool)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* Through higher numbers, since a source may have the number that another one is to get. */
    int moved[FD_END], cause = 0;
    for (int i = 0; i < FD_END; i++) {
        moved[i] = sources[i] < 0 ? -1 : fcntl(sources[i], F_DUPFD_CLOEXEC, FD_END);
        if (moved[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, moved[i], i);
        else if (sources[i] >= 0)
            cause = errno;
    }
    posix_spawnattr_t attributes;
    sigset_t all, endings;
    sigfillset(&all);
    sigemptyset(&endings);
    signals_add_endings(&endings);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &endings);
    enum { SIGNALS = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK };
    posix_spawnattr_setflags(&attributes, tool ? SIGNALS : SIGNALS | POSIX_SPAWN_SETSID);
    if (!cause)
        cause = posix_spawn(child, arguments[0], &actions, &attributes, arguments, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < FD_END; i++)
        if (moved[i] >= 0)
            close(moved[i]);
    return cause;
}

static json_t *supervisor_command(const struct process *process, const char *plugin_path,
                                  const struct launch *launch) {
    if (launch)
        return launch_command(launch, process->door, plugin_path);
    char *worker = prefix_path(PREFIX_WORKER);
    json_t *command = json_array();
    program_add_word(command, "%s", worker);
    program_add_word(command, "%s", plugin_path);
    free(worker);
    return command;
}

bool process_start(struct process *process, const char *plugin_path, const struct dataset *dataset,
                   const struct launch *launch, struct error *error) {
    if (!shared_memory_create(&process->exchange, sizeof(struct exchange), error))
        return false;
    process->pauses_seen = interrupt_pauses();
    process->role = launch && launch->launcher ? launch->role : NULL;
    const struct tool *tool = process->tool = launch ? launch->tool : NULL;
    process->is_awaited = launch != NULL;
    process->dataset = dataset ? dataset->memory.descriptor : -1;
    process->door = launch ? launch_open_door() : -1;
    if (launch && process->door < 0)
        return error_set(error, "cannot make a socket: %s", strerror(errno));
    int commands[2] = {-1, -1}, lifeline[2] = {-1, -1}, output[2] = {-1, -1};
    json_t *command = supervisor_command(process, plugin_path, launch);
    char **arguments = program_arguments(command);
    bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, commands) == 0 &&
                     socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, lifeline) == 0 &&
                     pipe2(output, O_CLOEXEC) == 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
    const int sources[FD_END] = {-1,
                                 !tool                ? output[1]
                                 : tool->keeps_stdout ? STDERR_FILENO
                                                      : -1,
                                 !tool ? output[1] : -1,
                                 commands[1],
                                 lifeline[1],
                                 process->exchange.descriptor,
                                 process->dataset};
    int cause = connected ? spawn(&process->supervisor, arguments, sources, tool) : errno;
    int *ends[] = {commands, lifeline, output};
    for (size_t i = 0; i < 3; i++)
        for (size_t end = cause ? 0 : 1; end < 2; end++)
            if (ends[i][end] >= 0)
                close(ends[i][end]);
    if (cause) {
        process->supervisor = 0;
        if (launch)
            close(process->door);
        error_format(error, "cannot start %s: %s", arguments[0], strerror(cause));
        process_name_shortage(error);
    } else {
        if (tool)
            tool_lend_terminal();
        process->commands = commands[0];
        process->lifeline = lifeline[0];
        process->output = output[0];
        recv(process->lifeline, &process->worker, sizeof process->worker, MSG_WAITALL);
    }
    free(arguments);
    json_decref(command);
    return !cause;
}
