#include "worker/cupti.h"

#include "base/memory.h"
#include "build_tools.h"

#include <dlfcn.h>
#include <stdio.h>

bool cupti_load(const struct cupti_function *functions, char *obstacle, size_t size) {
#ifdef CUPTI_FOLDER
    static const char *const folders[] = {"", CUPTI_FOLDER "/", "/usr/local/cuda/lib64/",
                                          "/usr/local/cuda/extras/CUPTI/lib64/"};
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT_OF(folders); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s" CUPTI_LIBRARY, folders[i]);
        handle = dlopen(path, RTLD_NOW);
    }
    while (handle && functions->name &&
           (*(void **)functions->pointer = dlsym(handle, functions->name)))
        functions++;
    if (!handle)
        snprintf(obstacle, size, CUPTI_LIBRARY " was not found; put its folder in LD_LIBRARY_PATH");
    else if (functions->name)
        snprintf(obstacle, size, "this " CUPTI_LIBRARY " has no %s", functions->name);
    return handle && !functions->name;
#else
    (void)functions;
    snprintf(obstacle, size, "%s", BUILD_LACKS_cupti);
    return false;
#endif
}
