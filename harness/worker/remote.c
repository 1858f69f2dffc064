#include "worker/remote.h"

#include "base/memory.h"
#include "base/prefix.h"
#include "worker/services.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static const struct forwarder *forwarder;
static enum profile_phase current = PROFILE_SETUP;

bool remote_connect(bool compresses) {
    setenv("CUDA_VISIBLE_DEVICES", "", true);
    setenv("OMP_TARGET_OFFLOAD", "mandatory", true);
    /* libgomp asks for its plugin by name, and so gets the library that already has that name. */
    char *path = prefix_path(PREFIX_FORWARDER);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    forwarder = library ? dlsym(library, TRAFFIC_SYMBOL) : NULL;
    if (!forwarder)
        return services_refuse(REPLY_DECLINED, "it needs a build with MPI and zstd (%s)",
                               dlerror());
    const char *obstacle = forwarder->connect(compresses);
    return !obstacle || services_refuse(REPLY_DECLINED, "%s", obstacle);
}

void remote_enter(struct reply *reply, enum profile_phase phase) {
    if (forwarder)
        forwarder->drain(reply->traffic[current]);
    current = phase;
}

bool remote_confirm(struct reply *reply) {
    if (!forwarder)
        return true;
    remote_enter(reply, current);
    if (reply->traffic[PROFILE_UNTIMED][TRAFFIC_LAUNCH].calls == 0)
        return services_refuse(REPLY_DECLINED, "its training sent no target region to a server");
    char *servers;
    size_t size;
    FILE *list = memory_checked(open_memstream(&servers, &size));
    const char *host, *device, *first = NULL;
    for (size_t i = 0; forwarder->describe(i, &host, &device); i++) {
        fprintf(list, "%s%s on %s", i ? "; " : "", *device ? device : "unused", host);
        first = first || !*device ? first : device;
    }
    fclose(list);
    services.report_fact("device", first);
    services.report_fact("offload_servers", servers);
    free(servers);
    return true;
}
