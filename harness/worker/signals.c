#include "worker/signals.h"

#include "base/memory.h"
#include "worker/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    int number;
    bool is_limit; /* the kernel sends it in the name of the process itself */
    const char *line;
} watched[] = {
    {SIGTERM, false, MACHINE_MESSAGE "it was ended by a SIGTERM from outside\n"},
    {SIGINT, false, MACHINE_MESSAGE "it was ended by a SIGINT from outside\n"},
    {SIGHUP, false, MACHINE_MESSAGE "it was ended by a SIGHUP from outside\n"},
    {SIGXFSZ, true, MACHINE_MESSAGE "it reached the limit on a file's size (ulimit -f)\n"},
    {SIGXCPU, true, MACHINE_MESSAGE "it reached the limit on CPU time (ulimit -t)\n"},
    {SIGCONT, false, PAUSE_MESSAGE "\n"},
};

static int output = STDERR_FILENO;

void signals_add_endings(sigset_t *set) {
    sigaddset(set, SIGTERM);
    sigaddset(set, SIGINT);
    sigaddset(set, SIGHUP);
}

void signals_write(const char *line) {
    ssize_t unused = write(output, line, strlen(line));
    (void)unused;
}

/* A rank's parent is its launcher's daemon, which ends it when another rank has crashed. */
void signals_tell(int number, pid_t sender) {
    bool is_own = sender > 0 && (sender == getppid() || getsid(sender) == getsid(0));
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        if (watched[i].number == number && (watched[i].is_limit || !is_own))
            signals_write(watched[i].line);
}

static void on_signal(int number, siginfo_t *about, void *context) {
    (void)context;
    int cause = errno;
    signals_tell(number, about->si_pid);
    if (number != SIGCONT) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = cause;
}

void signals_watch(void) {
    /* A copy, since a plugin may redirect stderr. */
    output = getenv(VARIABLE_ATTACHED) ? -1 : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, FD_END);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaction(watched[i].number, &action, NULL);
    sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
}
