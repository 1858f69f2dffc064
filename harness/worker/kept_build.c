#include "worker/kept_build.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void kept_build_enter(const char *plugin_path) {
    char path[PATH_MAX], *entry = NULL;
    snprintf(path, sizeof path, "%s" KEPT_BUILD_SUFFIX, plugin_path);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (size_t room = 0; getdelim(&entry, &room, '\0', file) > 0;) {
        char *value = entry;
        const char *name = strsep(&value, "=");
        setenv(name, value ? value : "", true);
    }
    free(entry);
    fclose(file);
    const char *folder = getenv(KEPT_BUILD_FOLDER);
    if (folder)
        (void)!chdir(folder);
}

/* A plugin's RPATH comes before LD_LIBRARY_PATH, but a library that is loaded already comes before
 * both. One that will not load on its own is left for the plugin to find. */
void kept_build_load_libraries(void) {
    const char *listed = getenv(KEPT_BUILD_LIBRARIES);
    char *names = memory_checked(strdup(listed ? listed : ""));
    for (char *rest = names, *name; (name = strsep(&rest, "/"));)
        if (*name)
            dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    free(names);
}
