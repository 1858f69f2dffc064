/* A temporary folder, and the programs that run in it.
 *
 * A guard process waits on a pipe from this one. When that closes, on purpose or because this
 * process was killed, the guard ends the program that is running and removes the folder. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Starts zeroed. */
struct workspace {
    const char *folder; /* interned, absolute and free of links */
    pid_t guard;
    int lifeline;
    char *output; /* of the last program, without white space at its end */
};

/* To be called before there are threads. Release with workspace_close(), whatever it returns. */
bool workspace_open(struct workspace *workspace, struct error *error);
void workspace_close(struct workspace *workspace);

/* Runs `words` in `folder`, with no input, and then ends whatever it left running in its process
 * group. `environment` may be NULL for this process's own. Fails unless it exits with 0, and the
 * error is then the end of what it wrote to stderr. An interrupt ends it at once. */
bool workspace_run(struct workspace *workspace, const char *folder, const char *const *words,
                   char **environment, struct error *error);
