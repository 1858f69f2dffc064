#include "process/launch.h"

#include "base/prefix.h"
#include "base/program.h"
#include "base/text.h"
#include "worker/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

/* Bound with no name, it gets a free abstract one, which leaves no file behind. */
int launch_open_door(void) {
    int door = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr address = {.sa_family = AF_UNIX};
    if (door < 0 || (bind(door, &address, sizeof address.sa_family) == 0 && listen(door, 1) == 0))
        return door;
    close(door);
    return -1;
}

json_t *launch_command(const struct launch *launch, int door, const char *plugin_path) {
    struct sockaddr_un address = {0};
    getsockname(door, (struct sockaddr *)&address, &(socklen_t){sizeof address - 1});
    char *worker = prefix_path(PREFIX_WORKER), *here = getcwd(NULL, 0);
    json_t *command = json_array();
    program_add_word(command, "%s", worker);
    program_add_word(command, WORKER_LAUNCH);
    if (launch->launcher) {
        json_auto_t *launcher = program_split(launch->launcher);
        json_array_extend(command, launcher);
        program_add_word(command, "-n");
        program_add_word(command, "%u", launch->processes);
    }
    if (launch->tool)
        json_array_extend(command, launch->tool->command);
    program_add_word(command, "%s", worker);
    program_add_word(command, WORKER_JOIN);
    program_add_word(command, "%s", address.sun_path + 1);
    program_add_word(command, "%s", launch->launcher ? launch->role : ROLE_ALONE);
    bool is_relative = *plugin_path != '/' && here; /* a rank may start in another folder */
    program_add_word(command, "%s%s%s", is_relative ? here : "", is_relative ? "/" : "",
                     plugin_path);
    free(worker);
    free(here);
    return command;
}

int launch_admit(int door, int exchange, int dataset, pid_t *worker) {
    int guest = accept4(door, NULL, NULL, SOCK_CLOEXEC), passed[] = {exchange, dataset};
    if (guest < 0)
        return -1;
    struct ucred who;
    union door_message control = {.header = {.cmsg_len = CMSG_LEN(sizeof passed),
                                             .cmsg_level = SOL_SOCKET,
                                             .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), passed, sizeof passed);
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (getsockopt(guest, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who}) != 0 ||
        who.uid != geteuid() || sendmsg(guest, &message, MSG_NOSIGNAL) != 1) {
        close(guest);
        return -1;
    }
    *worker = who.pid;
    return guest;
}

/* Open MPI draws a rule above and below each message. */
char *launch_last_words(const char *output) {
    char *copy = text_copy(output), *own = NULL, *paragraph = text_copy("");
    bool is_closed = false;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line = text_trim(line);
        bool is_own = strncmp(line, RANK_MESSAGE, strlen(RANK_MESSAGE)) == 0;
        if (is_own || strncmp(line, "libgomp: ", strlen("libgomp: ")) == 0) {
            text_join(&own, "; ", "%s", line + (is_own ? strlen(RANK_MESSAGE) : 0));
        } else if (strncmp(line, "----", 4) == 0) {
            is_closed = true;
        } else if (*line) {
            if (is_closed)
                *paragraph = '\0';
            is_closed = false;
            text_join(&paragraph, " ", "%s", line);
        }
    }
    free(copy);
    if (own)
        free(paragraph);
    return own ? own : paragraph;
}
