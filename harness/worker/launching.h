/* A worker that an MPI launcher, or a tool such as gdb, starts. The supervisor runs the launcher,
 * which starts this program once for each rank. Rank 0 becomes the worker, and since a launcher
 * passes no descriptors on, it fetches them from the parent through an abstract Unix socket, the
 * door. */
#pragma once

#include "worker/protocol.h"

/* Becomes the launcher. */
_Noreturn void launching_exec(char *const *command);

/* How many of the `ranks` are on this machine; all, unless the launcher says otherwise. */
unsigned launching_local_ranks(unsigned ranks);

/* Returns in rank 0 only. The others play `role` to its end. */
struct descriptors launching_join(const char *door, const char *role, const char *plugin_path);
