#include "cli/shard_runner.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "results/retry.h"

#include <math.h>
#include <unistd.h>

enum { USUAL_SHARDS = 16, MOST_LOG_BYTES = 256 << 20 };

#define LEAST_PAUSE_S 0.2
#define PAUSE_SHARE 0.1 /* of the time so far */
#define MOST_CANCELLING_S 60

static size_t count_unfinished(const struct tasks *tasks) {
    size_t count = 0;
    for (size_t i = 0; i < tasks->sharding.count; i++)
        count += !tasks->items[i].is_complete;
    return count;
}

static bool any_is_active(const struct tasks *tasks) {
    return tasks_count(tasks, TASK_OVER) < tasks->sharding.count;
}

static const char *describe_progress(const struct tasks *tasks) {
    size_t cells = 0, done = 0, count = tasks->sharding.count;
    for (size_t i = 0; i < count; i++) {
        cells += tasks->items[i].cells;
        done += tasks->items[i].cells_done;
    }
    return intern_format("[%zu/%zu cells] %zu of %zu shard%s done, %zu running, %zu waiting", done,
                         cells, count - count_unfinished(tasks), count, text_plural(count),
                         tasks_count(tasks, TASK_RUNNING), tasks_count(tasks, TASK_WAITING));
}

/* Until no task is active. An interrupt cancels them, and they get a while to save their work. */
static void follow(const struct engine *engine, struct tasks *tasks) {
    double started_s = clock_now_s(), cancelled_s = INFINITY, look_s = 0;
    const char *shown = "";
    while (any_is_active(tasks) && clock_now_s() < cancelled_s + MOST_CANCELLING_S) {
        struct error error;
        if (interrupt_signal() && isinf(cancelled_s)) {
            fputs("Cancelling the shards.\n", stderr);
            if (!engine->cancel(tasks, &error))
                command_fail(&error);
            look_s = started_s = cancelled_s = clock_now_s();
        }
        if (clock_now_s() < look_s) {
            usleep(50000);
            continue;
        }
        bool is_known = engine->look(tasks, &error);
        tasks_read_progress(tasks);
        const char *line =
            is_known ? describe_progress(tasks) : intern_format("Still waiting: %s", error.text);
        if (strcmp(line, shown) != 0)
            fprintf(stderr, "%s\n", line);
        shown = line;
        double now_s = clock_now_s();
        look_s = now_s +
                 fmin(engine->most_pause_s, fmax(LEAST_PAUSE_S, PAUSE_SHARE * (now_s - started_s)));
    }
}

static struct sharding choose_sharding(const struct shard_runner *runner, const struct plan *plan,
                                       const struct tasks *tasks) {
    struct sharding sharding = runner->sharding;
    size_t groups = shard_count_groups(plan, sharding.splits), asked = sharding.count;
    sharding.count = asked ? asked : tasks->notes ? tasks->sharding.count : USUAL_SHARDS;
    if (sharding.count > groups)
        sharding.count = groups;
    if (!sharding.splits && groups < plan->count && (groups < asked || groups == 1))
        fprintf(stderr,
                "The sweep makes only %zu shard%s, since cells that are compared stay together. "
                "On identical cards, --split spreads them.\n",
                groups, text_plural(groups));
    return sharding;
}

/* Deals with what an earlier command left, whose job may have outlived it. */
static bool settle_earlier_run(struct tasks *tasks, const struct engine *engine, const char *path,
                               enum store_mode mode, struct error *error) {
    if (mode == STORE_NEW)
        return error_set(error,
                         "%s has shards of %s; pass --resume to finish them, or --force to "
                         "discard them",
                         tasks->folder, path);
    if (!engine_slurm.look(tasks, error))
        return false;
    if (any_is_active(tasks) && (mode == STORE_REPLACE || engine != &engine_slurm))
        return error_set(error,
                         "job %s is still writing to %s; scancel it, or pass --slurm --resume",
                         json_get_text(tasks->notes, "job", ""), tasks->folder);
    if (mode == STORE_REPLACE)
        tasks_discard(tasks);
    return true;
}

static bool run_tasks(const struct engine *engine, struct tasks *tasks, struct error *error) {
    if (any_is_active(tasks)) {
        fprintf(stderr, "Job %s is still under way.\n", json_get_text(tasks->notes, "job", ""));
        follow(engine, tasks);
    }
    for (size_t i = 0; tasks->retries && i < tasks->sharding.count; i++)
        tasks->items[i].is_complete &= !tasks->items[i].has_failures;
    size_t count = count_unfinished(tasks);
    if (count == 0 || interrupt_signal())
        return true;
    json_object_del(tasks->notes, "job");
    if (!engine->start(tasks, error))
        return false;
    const char *job = json_get_text(tasks->notes, "job", NULL);
    fprintf(stderr, "Started %zu of %zu shard%s%s%s. Their logs are in %s\n", count,
            tasks->sharding.count, text_plural(tasks->sharding.count), job ? " as job " : "",
            job ? job : "", tasks->folder);
    follow(engine, tasks);
    return true;
}

static void name_unfinished(const struct tasks *tasks) {
    for (size_t i = 0; i < tasks->sharding.count; i++) {
        const struct task *task = &tasks->items[i];
        if (task->is_complete)
            continue;
        struct error unused;
        const char *path = tasks_path(tasks, i, ".log");
        g_autofree char *log = file_read(path, MOST_LOG_BYTES, &(size_t){0}, &unused);
        char *text = log ? text_trim(log) : NULL, *last = text ? strrchr(text, '\n') : NULL;
        fprintf(stderr, "Shard %zu is unfinished, with %zu of %zu cells%s%s.\n", i,
                task->cells_done, task->cells, *task->ending ? ": " : "", task->ending);
        if (text && *text)
            fprintf(stderr, "  %s ends: %.300s\n", path,
                    text_make_printable(last ? last + 1 : text));
    }
}

/* With no shards to go on from, a result can only be complete already. */
static bool is_all_there(const struct result *result, const struct plan *plan, const char *path,
                         struct error *error) {
    bool ok = result->is_complete && result->count == plan->count;
    FOR_EACH (cell, plan->cells, plan->count)
        ok = ok && result_find(result, cell->key);
    return ok || error_set(error,
                           "cannot resume %s: it has no shards to go on from, or is of another "
                           "sweep; --resume alone finishes it on this machine",
                           path);
}

static bool has_results(const struct tasks *tasks) {
    double bytes = 0;
    for (size_t i = 0; i < tasks->sharding.count; i++)
        bytes += tasks->items[i].seen_bytes;
    return bytes > 0;
}

static bool fill(const struct shard_runner *runner, const struct plan *plan, struct tasks *tasks,
                 struct store *store, const char *path, struct error *error) {
    bool is_merged = store->result && !tasks->notes;
    if (is_merged && !is_all_there(store->result, plan, path, error))
        return false;
    if (is_merged && !(tasks->retries && retry_has_work(store->result)))
        return true;
    if (!tasks_begin(tasks, plan, choose_sharding(runner, plan, tasks), error))
        return false;
    if (is_merged && !tasks_deal(tasks, plan, store->result, error)) {
        tasks_discard(tasks);
        return false;
    }
    if (!run_tasks(runner->engine, tasks, error)) {
        if (!has_results(tasks) && !any_is_active(tasks))
            tasks_discard(tasks); /* so that the same command can be tried again */
        return false;
    }
    bool ok = tasks_merge(tasks, store, error) &&
              (!store->result || store_end(store, store->result->is_complete, error));
    if (ok && store->result && store->result->is_complete)
        tasks_discard(tasks);
    return ok;
}

enum exit_status shard_runner_run(const struct shard_runner *runner, const struct plan *plan,
                                  struct store *store, const char *path, enum store_mode mode) {
    struct error error;
    struct tasks tasks = {.command = runner->command,
                          .words = runner->words,
                          .flags = runner->flags,
                          .devices = runner->devices,
                          .sbatch_options = runner->sbatch_options,
                          .retries = mode == STORE_RETRY,
                          .most_at_once = runner->most_at_once};
    bool ok = tasks_find(&tasks, path, &error) &&
              (!tasks.notes || settle_earlier_run(&tasks, runner->engine, path, mode, &error)) &&
              fill(runner, plan, &tasks, store, path, &error);
    enum exit_status status = !ok                                           ? command_fail(&error)
                              : store->result && store->result->is_complete ? EXIT_WELL
                                                                            : EXIT_FINDING;
    if (status == EXIT_FINDING) {
        if (!interrupt_signal())
            name_unfinished(&tasks);
        g_autofree char *word = text_path_for_shell(path);
        fprintf(stderr,
                "Every finished sample is saved. To run only what is missing, give the same "
                "command --resume -o %s\n",
                word);
    }
    tasks_free(&tasks);
    return status;
}
