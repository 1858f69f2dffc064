#include "worker/launching.h"

#include "base/memory.h"
#include "base/prefix.h"
#include "worker/loader.h"
#include "worker/services.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Variables, and not flags, so that any launcher can be given them and the user's own values win.
 */
static const char *const settings[][2] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"}, /* as in a container */
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    /* Open MPI 4's name and then 5's. A binding to one core would be too narrow for `threads`. */
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"PRTE_MCA_hwloc_default_binding_policy", "none"},
    {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
    {"SLURM_KILL_BAD_EXIT", "1"}, /* or srun lets the other ranks wait for a dead one */
};

void launching_exec(char *const *command) {
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], false);
    execvp(command[0], command);
    fprintf(stderr, RANK_MESSAGE "the MPI launcher %s cannot be run (%s)\n", command[0],
            strerror(errno));
    _exit(EXIT_NO_LAUNCHER);
}

/* Open MPI's, PMIx's, MPICH's and Slurm's, which comes last since a batch job has it too. */
static const struct {
    const char *rank, *local_count;
} variables[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_TASKS_PER_NODE"}, /* "2(x3),1", starting with rank 0's node */
    {"PMI_RANK", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_TASKS_PER_NODE"},
};

static const char *own_rank(void) {
    const char *rank = NULL;
    for (size_t i = 0; !rank && i < COUNT_OF(variables); i++)
        rank = getenv(variables[i].rank);
    return rank;
}

unsigned launching_local_ranks(unsigned ranks) {
    const char *text = NULL;
    for (size_t i = 0; !text && i < COUNT_OF(variables); i++)
        text = getenv(variables[i].rank) ? getenv(variables[i].local_count) : NULL;
    unsigned long count = text ? strtoul(text, NULL, 10) : 0;
    return count > 0 && count < ranks ? (unsigned)count : ranks;
}

_Noreturn static void give_up(const char *what, const char *why) {
    fprintf(stderr, RANK_MESSAGE "rank %s: %s%s\n", own_rank() ? own_rank() : "unknown", what, why);
    _exit(EXIT_FAILURE);
}

_Noreturn static void serve_plugin(const char *path) {
    static struct reply reply;
    static struct description description;
    services_reply_into(&reply);
    const struct mlpbench_variant *variant = loader_open(path, &description);
    if (variant && !description.has_ranks)
        give_up("its copy of the plugin has no `serve`", "");
    if (!variant || !services_leave(variant->serve(&services)))
        give_up(reply.reason, "");
    exit(EXIT_SUCCESS);
}

_Noreturn static void serve_device(void) {
    char *server = prefix_path(PREFIX_OFFLOAD_SERVER);
    execl(server, server, NULL);
    give_up("cannot run the offload server: ", strerror(errno));
}

static struct descriptors fetch_descriptors(const char *door) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", door);
    size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    int commands = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), passed[2];
    union door_message control = {0};
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (connect(commands, (struct sockaddr *)&address, (socklen_t)length) != 0 ||
        recvmsg(commands, &message, MSG_CMSG_CLOEXEC) != 1 ||
        control.header.cmsg_len != CMSG_LEN(sizeof passed))
        give_up("it cannot reach mlpbench; the launcher must put rank 0 on the sweep's machine",
                "");
    memcpy(passed, CMSG_DATA(&control.header), sizeof passed);
    return (struct descriptors){commands, passed[0], passed[1]};
}

struct descriptors launching_join(const char *door, const char *role, const char *plugin_path) {
    const char *rank = strcmp(role, ROLE_ALONE) == 0 ? "0" : own_rank();
    if (!rank)
        give_up("the launcher did not say which rank this is; it must be an MPI launcher", "");
    if (strcmp(rank, "0") == 0)
        return fetch_descriptors(door);
    if (strcmp(role, ROLE_SERVER) == 0)
        serve_device();
    serve_plugin(plugin_path);
}
