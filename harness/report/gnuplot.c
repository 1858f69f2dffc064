#include "report/gnuplot.h"

#include "base/prefix.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* No shell is involved, and nothing of the user's is in the arguments: gnuplot meets their text
 * only as data. */
static bool run_gnuplot(const char *folder, char *script, struct error *error) {
    char *arguments[] = {"gnuplot", "--default-settings", script, NULL};
    setenv("LC_ALL", "C.UTF-8", true); /* under cron's bare "C", gnuplot 6 warns about encodings */
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    pid_t child;
    int status = 0, cause = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause)
        return error_set(error,
                         "cannot run gnuplot (%s), so %s has no pictures; install "
                         "gnuplot-nox, or run `mlpbench report` on a machine that has it",
                         strerror(cause), folder);
    return (waitpid(child, &status, 0) == child && status == 0) ||
           error_set(error, "gnuplot failed on %s; it must be version 5.4 or later", script);
}

static int is_script(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && entry->d_name[0] != '.' && strcmp(suffix, ".gp") == 0;
}

bool gnuplot_run_all(const char *folder, const json_t *left_out, struct error *error) {
    char *plots = prefix_path(PREFIX_PLOTS);
    struct dirent **entries = NULL;
    int count = scandir(plots, &entries, is_script, alphasort);
    bool ok =
        count > 0 || error_set(error, "%s has no gnuplot scripts; install mlpbench again", plots);
    for (int i = 0; i < count; i++) {
        char *script = text_format("%s/%s", plots, entries[i]->d_name);
        *strrchr(entries[i]->d_name, '.') = '\0';
        ok = ok &&
             (json_object_get(left_out, entries[i]->d_name) || run_gnuplot(folder, script, error));
        free(script);
        free(entries[i]);
    }
    free(entries);
    free(plots);
    return ok;
}
