/* The tasks as processes on this machine, each of which sees one card. */
#include "cluster/devices.h"

#include "base/prefix.h"
#include "base/program.h"
#include "base/text.h"
#include "cluster/tasks.h"
#include "results/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define VISIBLE "CUDA_VISIBLE_DEVICES"

/* Name by name, since CUDA shows a process only one of a card's MIG instances. Like CUDA, it stops
 * at the first name that is no card's. */
static json_t *all_cards(void) {
    if (!getenv(VISIBLE))
        return gpu_visible(NULL);
    char *copy = text_copy(getenv(VISIBLE));
    json_t *cards = json_array();
    for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
        json_t *found = gpu_visible(name), *uuid = json_array_get(found, 0);
        if (!uuid || json_contains(cards, uuid))
            rest = NULL;
        else
            json_array_append(cards, uuid);
        json_decref(found);
    }
    free(copy);
    return cards;
}

/* By UUID, since CUDA and NVML may number the cards differently. */
json_t *devices_find(const char *list, struct error *error) {
    bool is_all = strcasecmp(list, "all") == 0;
    char *copy = text_copy(is_all ? "" : list), *rest = copy;
    json_t *cards = is_all ? all_cards() : json_array();
    bool ok = true;
    for (char *name; ok && (name = strsep(&rest, ",; "));) {
        json_t *uuid = *name ? gpu_uuid_of(name) : NULL;
        if (*name && !uuid)
            ok = error_set(error, "--devices: there is no GPU '%.60s'; this machine has %u", name,
                           gpu_count());
        else if (uuid && json_contains(cards, uuid))
            ok = error_set(error, "--devices names GPU %.60s twice", name);
        json_array_append_new(cards, uuid);
    }
    free(copy);
    if (ok && (json_array_size(cards) > 0 || error_set(error, "--devices: no GPU is visible")))
        return cards;
    json_decref(cards);
    return NULL;
}

_Noreturn static void become_task(const struct tasks *tasks, size_t index, pid_t parent) {
    const char *program = prefix_path(PREFIX_PROGRAM), *result = tasks_path(tasks, index, ".json");
    const char *log_path = tasks_path(tasks, index, ".log");
    json_t *command = json_array();
    program_add_word(command, "%s", program);
    program_add_word(command, "%s", tasks->command);
    program_add_word(command, "--shard=%zu/%zu", index, tasks->sharding.count);
    program_add_word(command, "--output=%s", result);
    tasks_append_words(tasks, command);
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv(VISIBLE, json_string_value(json_array_get(tasks->devices, index)), true);
    if (getppid() == parent && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0)
        execv(program, program_arguments(command));
    _exit(2);
}

static bool start(struct tasks *tasks, struct error *error) {
    pid_t parent = getpid();
    for (size_t i = 0; i < tasks->sharding.count; i++) {
        struct task *task = &tasks->items[i];
        if (task->is_complete)
            continue;
        task->process = fork();
        if (task->process == 0)
            become_task(tasks, i, parent);
        if (task->process < 0)
            return error_set(error, "cannot start a process: %s", strerror(errno));
        task->state = TASK_RUNNING;
    }
    return true;
}

static bool look(struct tasks *tasks, struct error *error) {
    (void)error;
    for (struct task *task = tasks->items; task < tasks->items + tasks->sharding.count; task++) {
        int status = 0;
        if (task->state == TASK_OVER || waitpid(task->process, &status, WNOHANG) == 0)
            continue;
        task->state = TASK_OVER;
        snprintf(task->ending, sizeof task->ending, "%s %d",
                 WIFEXITED(status) ? "it exited with status" : "it was ended by signal",
                 WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    }
    return true;
}

static bool cancel(struct tasks *tasks, struct error *error) {
    (void)error;
    for (size_t i = 0; i < tasks->sharding.count; i++)
        if (tasks->items[i].state != TASK_OVER)
            kill(tasks->items[i].process, SIGTERM);
    return true;
}

const struct engine engine_devices = {start, look, cancel, 1};
