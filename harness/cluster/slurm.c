/* The tasks as a Slurm job array. It needs sbatch, squeue and scancel, and no accounting. */
#include "cluster/slurm.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/prefix.h"
#include "base/program.h"
#include "base/text.h"
#include "cluster/tasks.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It starts in the tasks' folder. All of the user's text reaches it as arguments. */
static const char script[] =
    "#!/bin/sh\n"
    "results=$PWD count=$2 program=$3 command=$4\n"
    "cd \"$1\" && shift 4 || exit 2\n"
    "exec \"$program\" \"$command\" --shard \"$SLURM_ARRAY_TASK_ID/$count\" \\\n"
    "    --output=\"$results/$SLURM_ARRAY_TASK_ID.json\" \"$@\"\n";

static const char *const endings[] = {"BOOT_FAIL", "CANCELLED", "COMPLETED",     "DEADLINE",
                                      "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
                                      "REVOKED",   "TIMEOUT"};

bool slurm_check_options(const json_t *options, struct error *error) {
    static const struct {
        const char *name, *alias, *advice;
    } taken[] = {{"--array", "-a", "--shards 8%2 asks for 8 tasks, 2 at a time"},
                 {"--chdir", "-D", "the tasks run in the working folder"},
                 {"--wait", "-W", "it waits by itself"},
                 {"--wrap", "--wrap", "it writes the script"},
                 {"--test-only", "--test-only", "--dry-run lists the cells"}};
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *word = json_string_value(json_array_get(options, i));
        size_t length = strcspn(word, "=");
        for (size_t k = 0; k < COUNT_OF(taken); k++)
            if ((length == strlen(taken[k].name) && strncmp(word, taken[k].name, length) == 0) ||
                strncmp(word, taken[k].alias, strlen(taken[k].alias)) == 0)
                return error_set(error, "mlpbench cannot pass %s to sbatch; %s", taken[k].name,
                                 taken[k].advice);
        if (i == 0 && word[0] != '-')
            return error_set(error, "'%.60s' is no option of sbatch; a file or key goes before --",
                             word);
    }
    return true;
}

/* "0-2,5%2" */
static char *array_of(const struct tasks *tasks) {
    char *list = text_copy("");
    for (size_t first = 0, end; first < tasks->sharding.count; first = end + 1) {
        for (end = first; end < tasks->sharding.count && !tasks->items[end].is_complete;)
            end++;
        if (end > first)
            text_join(&list, ",", "%zu-%zu", first, end - 1);
    }
    if (tasks->most_at_once)
        text_join(&list, "%", "%zu", tasks->most_at_once);
    return list;
}

/* Slurm reads all of the path as a pattern, even if it comes from --chdir. */
static void add_log_option(json_t *command, const char *folder) {
    char *pattern = text_copy("");
    for (; *folder; folder++)
        text_join(&pattern, "", "%s%c", *folder == '%' ? "%" : "", *folder);
    program_add_word(command, "--output=%s/%%a.log", pattern);
    free(pattern);
}

static json_t *submission(const struct tasks *tasks, const char *script_path) {
    char *array = array_of(tasks), *here = memory_checked(getcwd(NULL, 0));
    char *program = prefix_path(PREFIX_PROGRAM);
    json_t *command =
        json_pack("[ssss]", "sbatch", "--parsable", "--job-name=mlpbench", "--open-mode=append");
    add_log_option(command, tasks->folder);
    program_add_word(command, "--array=%s", array);
    program_add_word(command, "--chdir=%s", tasks->folder);
    json_array_extend(command, (json_t *)tasks->sbatch_options);
    program_add_word(command, "%s", script_path);
    program_add_word(command, "%s", here);
    program_add_word(command, "%zu", tasks->sharding.count);
    program_add_word(command, "%s", program);
    program_add_word(command, "%s", tasks->command);
    tasks_append_words(tasks, command);
    free(array);
    free(here);
    free(program);
    return command;
}

/* From a line "ID" or "ID;CLUSTER", among any warnings. */
static bool note_job(struct tasks *tasks, char *output, struct error *error) {
    error_format(error, "sbatch gave no job id: %s", output);
    for (char *line; (line = strsep(&output, "\n"));) {
        size_t digits = strspn(line, "0123456789");
        if (digits == 0 || (line[digits] && line[digits] != ';'))
            continue;
        json_object_set_new(tasks->notes, "job", json_stringn(line, digits));
        json_object_set_new(tasks->notes, "cluster",
                            json_from_text(line[digits] ? line + digits + 1 : NULL));
        return tasks_save_notes(tasks, error);
    }
    return false;
}

static bool start(struct tasks *tasks, struct error *error) {
    if (strpbrk(tasks->folder, "\\\n"))
        return error_set(error, "Slurm cannot write logs into %s: it has a backslash or a line end",
                         tasks->folder);
    char *path = text_format("%s/task.sh", tasks->folder), *output = NULL;
    json_t *command = submission(tasks, path);
    unsetenv("SBATCH_WAIT"); /* with it, the job's id would come only once the job is over */
    FILE *file = file_create(path, error);
    if (file)
        fputs(script, file);
    bool ok = file && file_close_written(file, path, error) &&
              program_run(command, &output, error) && note_job(tasks, output, error);
    for (size_t i = 0; ok && i < tasks->sharding.count; i++)
        tasks->items[i].state = tasks->items[i].is_complete ? TASK_OVER : TASK_WAITING;
    json_decref(command);
    free(output);
    free(path);
    return ok;
}

/* No flag overrides these, and they would hide the job from squeue or spare it from scancel. */
static void forget_filters(void) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "SQUEUE_") || g_str_has_prefix(*name, "SCANCEL_"))
            unsetenv(*name);
}

/* Takes over `command`. A job that Slurm has forgotten is no failure. */
static bool run_on_job(const struct tasks *tasks, json_t *command, const char *job_flag,
                       char **output, struct error *error) {
    forget_filters();
    const char *cluster = json_get_text(tasks->notes, "cluster", NULL);
    if (cluster)
        program_add_word(command, "--clusters=%s", cluster);
    program_add_word(command, "%s%s", job_flag, json_get_text(tasks->notes, "job", ""));
    bool ok = program_run(command, output, error) || strstr(*output, "Invalid job id");
    json_decref(command);
    return ok;
}

/* "INDEX STATE FOLDER". The folder tells the job from a later one that was given its number. */
static void take_line(struct tasks *tasks, char *line) {
    char *end, *index = strsep(&line, " "), *state = strsep(&line, " ");
    size_t number = strtoul(index, &end, 10);
    if (!line || end == index || *end || number >= tasks->sharding.count ||
        strcmp(line, tasks->folder) != 0)
        return;
    struct task *task = &tasks->items[number];
    task->state = strcmp(state, "RUNNING") == 0 || strcmp(state, "COMPLETING") == 0 ? TASK_RUNNING
                                                                                    : TASK_WAITING;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (strcmp(state, endings[i]) == 0) {
            task->state = TASK_OVER;
            snprintf(task->ending, sizeof task->ending, "Slurm says %s", state);
        }
    }
}

static bool look(struct tasks *tasks, struct error *error) {
    if (!json_get_text(tasks->notes, "job", NULL))
        return true;
    char *output;
    json_t *command = json_pack("[ssssss]", "squeue", "--noheader", "--all", "--array",
                                "--states=all", "--format=%K %T %Z");
    bool ok = run_on_job(tasks, command, "--jobs=", &output, error);
    for (size_t i = 0; ok && i < tasks->sharding.count; i++)
        tasks->items[i].state = TASK_OVER;
    for (char *rest = output, *line; ok && (line = strsep(&rest, "\n"));)
        take_line(tasks, line);
    free(output);
    return ok;
}

static bool cancel(struct tasks *tasks, struct error *error) {
    char *output;
    bool ok = run_on_job(tasks, json_pack("[s]", "scancel"), "", &output, error);
    free(output);
    return ok;
}

/* Every look is a request to a controller that all the cluster's users share. */
const struct engine engine_slurm = {start, look, cancel, 30};
