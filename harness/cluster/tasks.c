#include "cluster/tasks.h"

#include "base/file.h"
#include "base/text.h"
#include "cluster/merge.h"
#include "results/retry.h"

#include <errno.h>
#include <unistd.h>

#define NOTES "tasks.json"

static void take_sharding(struct tasks *tasks, struct sharding sharding) {
    free(tasks->items);
    tasks->sharding = sharding;
    tasks->items = memory_zeroed(sharding.count, sizeof *tasks->items);
}

bool tasks_find(struct tasks *tasks, const char *result_path, struct error *error) {
    g_autofree char *folder = g_path_get_dirname(result_path);
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *name = result_path_beside(file_name_of(result_path), "-shards", "-shards");
    tasks->folder = text_format("%s/%s", real ? real : folder, name);
    tasks->notes = json_load_file(intern_join(tasks->folder, "/", NOTES), 0, NULL);
    const json_t *shards = json_object_get(tasks->notes, "shards");
    double count = json_get_number(shards, "count");
    bool is_sound = count >= 1 && count <= SHARD_MOST;
    if (is_sound)
        take_sharding(tasks, (struct sharding){(size_t)count,
                                               json_is_true(json_object_get(shards, "split"))});
    return is_sound || rmdir(tasks->folder) == 0 || errno == ENOENT ||
           error_set(error,
                     "%s is in the way: it has no sound " NOTES "; move it, or choose another -o",
                     tasks->folder);
}

bool tasks_save_notes(const struct tasks *tasks, struct error *error) {
    return result_write(tasks->notes, intern_join(tasks->folder, "/", NOTES), error);
}

bool tasks_begin(struct tasks *tasks, const struct plan *plan, struct sharding sharding,
                 struct error *error) {
    json_t *shards = shard_describe(plan, sharding);
    const json_t *earlier = json_object_get(tasks->notes, "shards");
    bool ok = !earlier || json_equal(earlier, shards) ||
              error_set(error,
                        "cannot resume: %s holds %zu shard%s%s of another sweep or sharding; give "
                        "the same sweep file, keys and flags as before",
                        tasks->folder, tasks->sharding.count, text_plural(tasks->sharding.count),
                        tasks->sharding.splits ? ", with --split," : "");
    if (!earlier) {
        tasks->notes = json_pack("{sO}", "shards", shards);
        take_sharding(tasks, sharding);
        ok = file_make_folders(tasks->folder, error) && tasks_save_notes(tasks, error);
    }
    json_decref(shards);
    size_t *homes = shard_assign(plan, sharding);
    for (size_t i = 0; ok && i < plan->count; i++)
        tasks->items[homes[i]].cells++;
    free(homes);
    tasks_read_progress(tasks);
    return ok;
}

bool tasks_deal(struct tasks *tasks, const struct plan *plan, const struct result *result,
                struct error *error) {
    g_autofree size_t *homes = shard_assign(plan, tasks->sharding);
    bool ok = true;
    for (size_t i = 0; ok && i < tasks->sharding.count; i++) {
        json_auto_t *share = json_copy(result->document);
        json_t *shards = shard_describe(plan, tasks->sharding), *records = json_array();
        json_array_append_new(json_object_get(shards, "held"), json_integer((json_int_t)i));
        json_object_update_new(share, json_pack("{so so}", "shards", shards, "cells", records));
        for (size_t k = 0; k < plan->count; k++) {
            json_t *record = result_find(result, plan->cells[k].key)->record;
            json_object_set_new(record, "position", json_integer((json_int_t)k));
            json_array_append(records, homes[k] == i ? record : NULL);
        }
        ok = result_write(share, tasks_path(tasks, i, ".json"), error);
    }
    tasks_read_progress(tasks);
    return ok;
}

void tasks_discard(struct tasks *tasks) {
    if (tasks->notes)
        file_remove_tree(tasks->folder);
    json_decref(tasks->notes);
    tasks->notes = NULL;
    tasks->sharding.count = 0;
}

void tasks_free(struct tasks *tasks) {
    json_decref(tasks->notes);
    free(tasks->folder);
    free(tasks->items);
}

const char *tasks_path(const struct tasks *tasks, size_t index, const char *suffix) {
    return intern_take(g_strdup_printf("%s/%zu%s", tasks->folder, index, suffix));
}

void tasks_append_words(const struct tasks *tasks, json_t *command) {
    json_array_append_new(command, json_string("--resume"));
    if (tasks->retries)
        json_array_append_new(command, json_string("--retry"));
    if (tasks->sharding.splits)
        json_array_append_new(command, json_string("--split"));
    json_array_extend(command, (json_t *)tasks->flags);
    json_array_append_new(command, json_string("--"));
    json_array_extend(command, (json_t *)tasks->words);
}

static double bytes_of(const struct tasks *tasks, size_t index, const char *suffix) {
    struct stat status;
    return stat(tasks_path(tasks, index, suffix), &status) == 0 ? (double)status.st_size : 0;
}

static void read_progress(struct task *task, const char *path) {
    struct error unused;
    AUTO(result_free) struct result *result = result_read(path, &unused);
    task->is_complete = result && result->is_complete;
    task->has_failures = result && retry_has_work(result);
    task->cells_done = 0;
    FOR_EACH (cell, result ? result->cells : NULL, result->count)
        task->cells_done += cell->status != CELL_PENDING || cell->stopped_by;
}

void tasks_read_progress(struct tasks *tasks) {
    for (size_t i = 0; i < tasks->sharding.count; i++) {
        struct task *task = &tasks->items[i];
        double bytes = bytes_of(tasks, i, ".json") + bytes_of(tasks, i, ".json.journal");
        if (!task->is_complete && (bytes != task->seen_bytes || task->state == TASK_OVER))
            read_progress(task, tasks_path(tasks, i, ".json"));
        task->seen_bytes = bytes;
    }
}

size_t tasks_count(const struct tasks *tasks, enum task_state state) {
    size_t count = 0;
    for (size_t i = 0; i < tasks->sharding.count; i++)
        count += tasks->items[i].state == state;
    return count;
}

bool tasks_merge(const struct tasks *tasks, struct store *store, struct error *error) {
    g_autofree const char **paths = memory_zeroed(tasks->sharding.count, sizeof *paths);
    size_t count = 0;
    for (size_t i = 0; i < tasks->sharding.count; i++)
        if (bytes_of(tasks, i, ".json") > 0)
            paths[count++] = tasks_path(tasks, i, ".json");
    result_free(&store->result);
    return count == 0 || (store->result = merge_files(paths, count, store->path, error));
}
