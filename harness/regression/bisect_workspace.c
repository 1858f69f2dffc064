#include "regression/bisect_workspace.h"

#include "base/file.h"
#include "base/intern.h"
#include "base/interrupt.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_MESSAGE_BYTES = 600, LONGEST_NAP_US = 20000, REMOVAL_TRIES = 50 };

/* The lifeline carries the process group of the program that is running, or 0. */
_Noreturn static void guard(const char *folder, int lifeline) {
    setsid();
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    signal(SIGTERM, SIG_IGN); /* a scheduler may signal every process of a job */
    pid_t running = 0, told;
    while (read(lifeline, &told, sizeof told) == sizeof told)
        running = told;
    if (running)
        kill(-running, SIGKILL);
    /* A program that is dying may still add files. */
    for (int try = 0; try < REMOVAL_TRIES && access(folder, F_OK) == 0; try++) {
        usleep(try ? LONGEST_NAP_US : 0);
        file_remove_tree(folder);
    }
    _exit(EXIT_SUCCESS);
}

bool workspace_open(struct workspace *workspace, struct error *error) {
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "mlpbench-bisect-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return error_set(error, "cannot make a folder in %s: %s; set TMPDIR to another place",
                         g_get_tmp_dir(), strerror(errno));
    workspace->folder = intern_take(realpath(folder, NULL));
    int ends[2];
    pid_t child = workspace->folder && pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        error_format(error, "cannot start a process: %s", strerror(errno));
        rmdir(folder);
        return false;
    }
    close(ends[child == 0]);
    if (child == 0)
        guard(workspace->folder, ends[0]);
    workspace->guard = child;
    workspace->lifeline = ends[1];
    return true;
}

void workspace_close(struct workspace *workspace) {
    free(workspace->output);
    if (workspace->guard) {
        close(workspace->lifeline);
        waitpid(workspace->guard, NULL, 0);
    }
}

/* The child tells the guard itself, so that there is no moment at which it could be missed. */
static void prepare_child(void *lifeline) {
    pid_t group = setsid();
    if (write(*(int *)lifeline, &group, sizeof group) < 0)
        _exit(EXIT_FAILURE);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

/* The child is reaped last, so that its group's id cannot have gone to another. */
static int await(const struct workspace *workspace, pid_t child) {
    siginfo_t ended = {0};
    for (useconds_t nap_us = 500;
         !interrupt_signal() &&
         waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid;
         nap_us = MIN(nap_us + nap_us / 4, LONGEST_NAP_US))
        usleep(nap_us);
    kill(-child, SIGKILL);
    (void)!write(workspace->lifeline, &(pid_t){0}, sizeof(pid_t));
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static char *read_log(const char *path) {
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : text_copy("");
}

static bool tell_failure(const char *log, const char *output, int status, struct error *error) {
    g_autofree char *complaint = read_log(log);
    const char *text = *complaint ? complaint : output;
    const char *end = text + strlen(text) - MIN(strlen(text), MOST_MESSAGE_BYTES);
    if (interrupt_signal())
        return error_set(error, "interrupted");
    if (*text)
        return error_set(error, "%s%s", end > text ? "..." : "", end);
    return WIFEXITED(status) ? error_set(error, "exit status %d", WEXITSTATUS(status))
                             : error_set(error, "%s", strsignal(WTERMSIG(status)));
}

bool workspace_run(struct workspace *workspace, const char *folder, const char *const *words,
                   char **environment, struct error *error) {
    const char *logs[] = {intern_join(workspace->folder, "/", "stdout"),
                          intern_join(workspace->folder, "/", "stderr")};
    int files[2];
    for (size_t i = 0; i < 2; i++)
        if ((files[i] = open(logs[i], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) < 0)
            error_format(error, "cannot write %s: %s", logs[i], strerror(errno));
    g_autoptr(GError) fault = NULL;
    GPid child = 0;
    bool started =
        files[0] >= 0 && files[1] >= 0 &&
        g_spawn_async_with_fds(folder, (char **)words, environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child,
                               &workspace->lifeline, &child, -1, files[0], files[1], &fault);
    for (size_t i = 0; i < 2; i++)
        if (files[i] >= 0)
            close(files[i]);
    if (fault) {
        (void)!write(workspace->lifeline, &(pid_t){0}, sizeof(pid_t));
        error_format(error, "cannot run %s: %s", words[0],
                     fault->code == G_SPAWN_ERROR_NOENT ? strerror(ENOENT) : fault->message);
    }
    int status = started ? await(workspace, child) : -1;
    free(workspace->output);
    workspace->output = read_log(logs[0]);
    return status == 0 || (started && tell_failure(logs[1], workspace->output, status, error));
}
