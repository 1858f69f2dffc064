/* mlpbench-worker: the only program that loads a plugin. It links nothing but the C library, so
 * that none of the parent's libraries can lend symbols to a plugin: GSL has a slow cblas_sgemm of
 * its own, for one. */
#include "base/memory.h"
#include "worker/crash.h"
#include "worker/cuda_context.h"
#include "worker/kept_build.h"
#include "worker/launching.h"
#include "worker/loaded_files.h"
#include "worker/loader.h"
#include "worker/phases.h"
#include "worker/sanitizer.h"
#include "worker/services.h"
#include "worker/signals.h"
#include "worker/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct descriptors descriptors = {FD_COMMANDS, FD_EXCHANGE, FD_DATASET};

_Noreturn static void run_out_of_memory(void) {
    fputs(MACHINE_MESSAGE "the worker has no memory for its own needs\n", stderr);
    _exit(EXIT_FAILURE);
}

static void attach(struct shared_memory *memory, int descriptor, bool writable) {
    if (shared_memory_attach(memory, descriptor, writable))
        return;
    perror(errno == ENOMEM ? MACHINE_MESSAGE "cannot map shared memory"
                           : "cannot map shared memory");
    _exit(EXIT_FAILURE);
}

static void obey(struct phases *phases, char command) {
    switch (command) {
    case COMMAND_DESCRIBE:
        phases->variant = loader_open(phases->plugin_path, &phases->exchange->description);
        loaded_files_note();
        break;
    case COMMAND_PREPARE:
        attach(&phases->dataset.memory, descriptors.dataset, false);
        dataset_point(&phases->dataset);
        phases_prepare(phases);
        break;
    case COMMAND_ANSWER:
        phases_answer(phases);
        break;
    case COMMAND_TRAIN:
        phases_train(phases);
        break;
    case COMMAND_GO_ON:
        phases_go_on(phases);
        break;
    case COMMAND_WAVE:
        phases_wave(phases);
        break;
    default:
        phases_finish(phases);
    }
    if (command == COMMAND_DESCRIBE || command == COMMAND_FINISH || command == COMMAND_ANSWER)
        loaded_files_copy(phases->exchange->loaded_files, sizeof phases->exchange->loaded_files);
}

static bool receive(char *command) {
    ssize_t size;
    do
        size = recv(descriptors.commands, command, 1, 0);
    while (size < 0 && errno == EINTR);
    return size == 1;
}

static bool is_role(char **arguments, const char *role) {
    return arguments[1] && strcmp(arguments[1], role) == 0;
}

static void hide_descriptors(void) {
    for (int descriptor = FD_COMMANDS; descriptor < FD_END; descriptor++)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

/* Profilers follow a child only once it has called exec, so the worker starts afresh. */
_Noreturn static void start_under_supervisor(int count, char **arguments) {
    bool launches = count > 2 && is_role(arguments, WORKER_LAUNCH);
    if ((count != 2 && !launches) || fcntl(FD_LIFELINE, F_GETFD) < 0) {
        fputs("This program is started by mlpbench, and has no use on its own.\n", stderr);
        exit(2);
    }
    kept_build_enter(arguments[count - 1]);
    supervisor_start(launches);
    if (launches) {
        hide_descriptors();
        signals_watch();
        launching_exec(arguments + 2);
    }
    execl(arguments[0], arguments[0], WORKER_WORK, arguments[1], NULL);
    perror(MACHINE_MESSAGE "cannot start a worker process");
    _exit(EXIT_FAILURE);
}

/* Returns in the worker only. */
static void start(int count, char **arguments) {
    if (is_role(arguments, WORKER_CARDS)) {
        cuda_context_print_cards(arguments[2]);
        exit(EXIT_SUCCESS);
    }
    bool joins = count == 5 && is_role(arguments, WORKER_JOIN);
    if (!joins && !(count == 3 && is_role(arguments, WORKER_WORK)))
        start_under_supervisor(count, arguments);
    sanitizer_preload(arguments[count - 1], arguments);
    if (getenv(VARIABLE_UNBUFFERED))
        setvbuf(stdout, NULL, _IONBF, 0);
    signals_watch();
    crash_watch();
    if (joins)
        descriptors = launching_join(arguments[2], arguments[3], arguments[4]);
    else
        hide_descriptors();
}

int main(int count, char **arguments) {
    memory_on_exhaustion(run_out_of_memory);
    start(count, arguments);
    cpu_set_t cores;
    int core_count = sched_getaffinity(0, sizeof cores, &cores) == 0
                         ? CPU_COUNT(&cores)
                         : (int)sysconf(_SC_NPROCESSORS_ONLN);
    static struct phases phases;
    struct shared_memory exchange = {0};
    phases.plugin_path = arguments[count - 1];
    for (char command; receive(&command);) {
        attach(&exchange, descriptors.exchange, true);
        phases.exchange = exchange.bytes;
        phases.exchange->reply.cores = core_count;
        services_reply_into(&phases.exchange->reply);
        obey(&phases, command);
        send(descriptors.commands, &command, 1, MSG_NOSIGNAL);
    }
    phases_release(&phases);
    if (phases.exchange)
        services_enter("exiting");
    return EXIT_SUCCESS;
}
