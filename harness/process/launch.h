/* The parent's part in starting a worker through an MPI launcher, a tool, or both. See
 * worker/launching.h. */
#pragma once

#include "process/tool.h"

#include <stdint.h>
#include <sys/types.h>

#define LAUNCH_USUAL_LAUNCHER "mpirun"

struct launch {
    const char *launcher; /* a command line, to which "-n PROCESSES PROGRAM..." is added; or NULL */
    uint32_t processes;
    const char *role;        /* of all but the first */
    const struct tool *tool; /* that each process runs under, or NULL */
};

/* A listening socket, or -1 with errno set. */
int launch_open_door(void);

/* A new reference: the supervisor's command. */
json_t *launch_command(const struct launch *launch, int door, const char *plugin_path);

/* Lets a process of this user in, gives it the two descriptors and returns its socket; or -1. */
int launch_admit(int door, int exchange, int dataset, pid_t *worker);

/* What matters of a launcher's output: the ranks' own messages, or else its last paragraph. Release
 * with free(). */
char *launch_last_words(const char *output);
