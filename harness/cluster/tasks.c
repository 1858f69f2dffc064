#include "cluster/tasks.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cluster/merge.h"
#include "results/cell.h"
#include "results/result.h"
#include "results/retry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOTES "tasks.json"

static void take_sharding(struct tasks *tasks, struct sharding sharding) {
    free(tasks->items);
    tasks->sharding = sharding;
    tasks->items = memory_zeroed(sharding.count, sizeof *tasks->items);
}

bool tasks_find(struct tasks *tasks, const char *result_path, struct error *error) {
    char *folder = file_folder_of(result_path), *real = realpath(folder, NULL);
    char *name = result_path_beside(file_name_of(result_path), "-shards", "-shards");
    tasks->folder = text_format("%s/%s", real ? real : folder, name);
    char *path = text_format("%s/" NOTES, tasks->folder);
    tasks->notes = json_load_file(path, 0, NULL);
    const json_t *shards = json_object_get(tasks->notes, "shards");
    double count = json_get_number(shards, "count");
    bool is_sound = count >= 1 && count <= SHARD_MOST;
    if (is_sound)
        take_sharding(tasks, (struct sharding){(size_t)count,
                                               json_is_true(json_object_get(shards, "split"))});
    free(folder);
    free(real);
    free(name);
    free(path);
    return is_sound || rmdir(tasks->folder) == 0 || errno == ENOENT ||
           error_set(error,
                     "%s is in the way: it has no sound " NOTES "; move it, or choose another -o",
                     tasks->folder);
}

bool tasks_save_notes(const struct tasks *tasks, struct error *error) {
    char *path = text_format("%s/" NOTES, tasks->folder);
    bool ok = result_write(tasks->notes, path, error);
    free(path);
    return ok;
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

json_t *tasks_position(const struct plan *plan, const json_t *cell) {
    char *key = json_to_key(cell_params(cell));
    json_t *position = json_object_get(plan->positions, key);
    free(key);
    return position;
}

bool tasks_deal(struct tasks *tasks, const struct plan *plan, const json_t *result,
                struct error *error) {
    size_t *homes = shard_assign(plan, tasks->sharding);
    bool ok = true;
    for (size_t i = 0; ok && i < tasks->sharding.count; i++) {
        json_t *share = json_copy((json_t *)result),
               *shards = shard_describe(plan, tasks->sharding), *cell;
        json_array_append_new(json_object_get(shards, "held"), json_integer((json_int_t)i));
        json_object_update_new(share, json_pack("{so s[]}", "shards", shards, "cells"));
        size_t k;
        json_array_foreach (result_cells(result), k, cell) {
            json_t *position = tasks_position(plan, cell);
            json_object_set(cell, "position", position);
            if (homes[json_integer_value(position)] == i)
                json_array_append(result_cells(share), cell);
        }
        char *path = tasks_path(tasks, i, ".json");
        ok = result_write(share, path, error);
        free(path);
        json_decref(share);
    }
    free(homes);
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

char *tasks_path(const struct tasks *tasks, size_t index, const char *suffix) {
    return text_format("%s/%zu%s", tasks->folder, index, suffix);
}

void tasks_append_words(const struct tasks *tasks, json_t *command) {
    json_array_append_new(command, json_string("--resume"));
    if (tasks->retries)
        json_array_append_new(command, json_string("--retry"));
    if (tasks->sharding.splits)
        json_array_append_new(command, json_string("--split"));
    json_array_append_new(command, json_string("--"));
    json_array_extend(command, (json_t *)tasks->words);
}

static double bytes_of(const struct tasks *tasks, size_t index, const char *suffix) {
    char *path = tasks_path(tasks, index, suffix);
    struct stat status;
    double bytes = stat(path, &status) == 0 ? (double)status.st_size : 0;
    free(path);
    return bytes;
}

static void read_progress(struct task *task, const char *path) {
    struct error unused;
    json_t *result = result_read(path, &unused), *cell;
    size_t i;
    task->is_complete = result_is_complete(result);
    task->has_failures = retry_has_work(result);
    task->cells_done = 0;
    json_array_foreach (result_cells(result), i, cell)
        task->cells_done +=
            !cell_is(cell, STATUS_PENDING) || json_get_text(cell, "stopped_by", NULL);
    json_decref(result);
}

void tasks_read_progress(struct tasks *tasks) {
    for (size_t i = 0; i < tasks->sharding.count; i++) {
        struct task *task = &tasks->items[i];
        double bytes = bytes_of(tasks, i, ".json") + bytes_of(tasks, i, ".json.journal");
        char *path = tasks_path(tasks, i, ".json");
        if (!task->is_complete && (bytes != task->seen_bytes || task->state == TASK_OVER))
            read_progress(task, path);
        task->seen_bytes = bytes;
        free(path);
    }
}

size_t tasks_count(const struct tasks *tasks, enum task_state state) {
    size_t count = 0;
    for (size_t i = 0; i < tasks->sharding.count; i++)
        count += tasks->items[i].state == state;
    return count;
}

bool tasks_merge(const struct tasks *tasks, struct store *store, struct error *error) {
    char **paths = memory_zeroed(tasks->sharding.count, sizeof *paths);
    size_t count = 0;
    for (size_t i = 0; i < tasks->sharding.count; i++)
        if (bytes_of(tasks, i, ".json") > 0)
            paths[count++] = tasks_path(tasks, i, ".json");
    json_decref(store->result);
    store->result =
        count ? merge_files((const char *const *)paths, count, store->path, error) : NULL;
    bool ok = count == 0 || store->result;
    while (count > 0)
        free(paths[--count]);
    free(paths);
    return ok;
}
