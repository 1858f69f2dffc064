#include "base/prefix.h"

#include "base/memory.h"

#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

char *prefix_path(const char *relative) {
    char program[PATH_MAX] = "", *path;
    bool found = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
    int length = asprintf(&path, "%s/%s", found ? dirname(dirname(program)) : ".", relative);
    return memory_checked(length < 0 ? NULL : path);
}
