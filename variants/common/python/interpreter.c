#include "interpreter.h"

#include "common/hooks.h"
#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HINT "; MLPBENCH_PYTHON can name another Python"

PYTHON_SOURCE(finder_source, "variants/common/python/finder.py");

enum { FD_ANSWER = 3 };

static char answer[2 * PATH_MAX]; /* as finder.py describes it */

/* Returns 0 or an errno. */
static int run_finder(const char *python, const char *package, int file, int *status) {
    const char *arguments[] = {python,  "-c", finder_source, package ? package : "numpy",
                               "numpy", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, FD_ANSWER);
    pid_t child;
    int cause = posix_spawnp(&child, python, &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause || waitpid(child, status, 0) == child ? cause : errno;
}

static int ask(const char *package, const struct mlpbench_services *services) {
    const char *chosen = getenv("MLPBENCH_PYTHON");
    const char *python = chosen && *chosen ? chosen : "python3";
    int status = 0, file = memfd_create("python", MFD_CLOEXEC);
    if (file < 0)
        return services->fail("cannot make a file in memory: %s", strerror(errno));
    int cause = run_finder(python, package, file, &status);
    ssize_t size = cause || status ? 0 : pread(file, answer, sizeof answer - 2, 0);
    close(file);
    if (cause)
        return services->decline("it needs Python, and cannot run %s: %s" HINT, python,
                                 strerror(cause));
    if (size <= 0)
        return services->decline("it needs Python 3.10 or later, and %s does not run as one" HINT,
                                 python);
    return *answer ? MLPBENCH_OK : services->decline("%s" HINT, answer + 1);
}

int interpreter_find(struct interpreter *interpreter, const char *package,
                     const struct mlpbench_services *services) {
    if (!*answer)
        TRY(ask(package, services));
    *interpreter = (struct interpreter){answer, answer + strlen(answer) + 1};
    return MLPBENCH_OK;
}
