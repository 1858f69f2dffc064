/* What /proc says of the machine's processes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct procfs_entry {
    pid_t id, parent, group, session;
    bool is_stopped;
};

/* Offers each process to `visit` until that returns true. Returns whether it did. */
bool procfs_any(bool (*visit)(const struct procfs_entry *entry, pid_t subject), pid_t subject);
