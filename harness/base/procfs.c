#include "base/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_entry(struct procfs_entry *entry) {
    char path[64], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", entry->id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, line, sizeof line - 1);
    close(file);
    char *at = size > 0 ? strrchr(line, ')') : NULL; /* "id (name) S parent group session" */
    if (!at || strlen(at) <= 4)
        return false;
    entry->is_stopped = at[2] == 'T';
    entry->parent = (pid_t)strtol(at + 4, &at, 10);
    entry->group = (pid_t)strtol(at, &at, 10);
    entry->session = (pid_t)strtol(at, NULL, 10);
    return true;
}

bool procfs_any(bool (*visit)(const struct procfs_entry *entry, pid_t subject), pid_t subject) {
    DIR *all = opendir("/proc");
    if (!all)
        return false;
    bool found = false;
    for (struct dirent *name; !found && (name = readdir(all));) {
        struct procfs_entry entry = {.id = (pid_t)strtol(name->d_name, NULL, 10)};
        found = entry.id > 0 && read_entry(&entry) && visit(&entry, subject);
    }
    closedir(all);
    return found;
}
