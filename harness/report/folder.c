#include "report/folder.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/prefix.h"
#include "base/text.h"
#include "report/all_cells.h"
#include "report/batch_sizes.h"
#include "report/notes.h"
#include "report/peers.h"
#include "report/speedup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* NAME.tsv is for plots/NAME.gp. Each is a table, or writes its own data. */
static const struct data_file {
    const char *name;
    struct table (*make_table)(const struct view *view);
    void (*write)(const struct view *view, FILE *file);
} data_files[] = {
    {"speedup_table", speedup_table, NULL},
    {"batch_table", batch_sizes_table, NULL},
    {"peer_table", peers_table, NULL},
    {"cell_table", all_cells_table, NULL},
    {"speedup_chart", NULL, speedup_write_chart_data},
    {"batch_figure", NULL, batch_sizes_write_figure_data},
    {"peer_chart", NULL, peers_write_chart_data},
};

static bool write_data_file(const char *path, const struct data_file *data, const struct view *view,
                            struct error *error) {
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (data->make_table) {
        struct table table = data->make_table(view);
        notes_add_omissions(&table, view, true);
        table_write_data(&table, file);
        table_free(&table);
    } else {
        data->write(view, file);
    }
    return file_close_written(file, path, error);
}

bool folder_write_data(const char *folder, const struct view *view, struct error *error) {
    bool ok = file_make_folders(folder, error);
    for (size_t i = 0; ok && i < COUNT_OF(data_files); i++) {
        char *path = text_format("%s/%s.tsv", folder, data_files[i].name);
        ok = write_data_file(path, &data_files[i], view, error);
        free(path);
    }
    return ok;
}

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
                         "cannot run gnuplot (%s), so %s has only the data files; install "
                         "gnuplot-nox, or run `mlpbench report` on a machine that has it",
                         strerror(cause), folder);
    return (waitpid(child, &status, 0) == child && status == 0) ||
           error_set(error, "gnuplot failed on %s; it must be version 5.4 or later", script);
}

static int is_script(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && entry->d_name[0] != '.' && strcmp(suffix, ".gp") == 0;
}

bool folder_draw(const char *folder, struct error *error) {
    char *plots = prefix_path(PREFIX_PLOTS);
    struct dirent **entries = NULL;
    int count = scandir(plots, &entries, is_script, alphasort);
    bool ok =
        count > 0 || error_set(error, "%s has no gnuplot scripts; install mlpbench again", plots);
    for (int i = 0; i < count; i++) {
        char *script = text_format("%s/%s", plots, entries[i]->d_name);
        ok = ok && run_gnuplot(folder, script, error);
        free(script);
        free(entries[i]);
    }
    free(entries);
    free(plots);
    return ok;
}
