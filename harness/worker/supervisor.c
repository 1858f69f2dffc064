#include "worker/supervisor.h"

#include "base/procfs.h"
#include "worker/protocol.h"
#include "worker/signals.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAUNCHER_PATIENCE_MS = 5000 };

/* Only this process can reap its children, so their ids cannot be reused under it. */
static bool kill_if_child(const struct procfs_entry *entry, pid_t supervisor) {
    if (entry->parent == supervisor)
        kill(entry->id, SIGKILL);
    return false;
}

/* Each child that dies hands its own children to this process, for the next turn. */
static void end_descendants(void) {
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended == 0) {
            procfs_any(kill_if_child, getpid());
            usleep(1000);
        }
    }
}

static bool has_ended(pid_t worker) {
    siginfo_t child = {0};
    return waitid(P_PID, (id_t)worker, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid;
}

static void wait_for_an_end(pid_t worker, const sigset_t *signals) {
    int arrivals = signalfd(-1, signals, 0);
    struct pollfd watched[] = {{FD_LIFELINE, POLLIN, 0}, {arrivals, POLLIN, 0}};
    struct signalfd_siginfo arrival = {.ssi_signo = SIGCHLD};
    while (!has_ended(worker) && !watched[0].revents && arrival.ssi_signo == SIGCHLD)
        if (poll(watched, 2, -1) > 0 && watched[1].revents &&
            read(arrivals, &arrival, sizeof arrival) < 0)
            break;
    if (!getenv(VARIABLE_ATTACHED))
        signals_tell((int)arrival.ssi_signo, (pid_t)arrival.ssi_pid);
}

_Noreturn static void keep(pid_t worker, const sigset_t *signals, bool is_launcher) {
    close(FD_COMMANDS);
    send(FD_LIFELINE, &worker, sizeof worker, MSG_NOSIGNAL);
    wait_for_an_end(worker, signals);
    if (is_launcher)
        kill(worker, SIGTERM);
    for (int waited = 0; is_launcher && waited < LAUNCHER_PATIENCE_MS && !has_ended(worker);
         waited++)
        usleep(1000);
    kill(-worker, SIGKILL);
    kill(worker, SIGKILL);
    int status = 0;
    waitpid(worker, &status, 0);
    end_descendants();
    send(FD_LIFELINE, &status, sizeof status, MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}

/* If the machine runs out of memory, the kernel should end the worker and not the sweep. */
static void volunteer_for_oom_killer(void) {
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
}

void supervisor_start(bool is_launcher) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    signals_add_endings(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    bool is_attached = getenv(VARIABLE_ATTACHED);
    if (is_attached)
        sigdelset(&signals, SIGINT);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t supervisor = getpid(), worker = fork();
    if (worker < 0) {
        perror(MACHINE_MESSAGE "cannot start a worker process");
        _exit(EXIT_FAILURE);
    }
    if (worker > 0)
        keep(worker, &signals, is_launcher);

    if (!is_attached)
        setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor)
        _exit(EXIT_FAILURE);
    close(FD_LIFELINE);
    volunteer_for_oom_killer();
}
