#include "cluster/merge.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/fingerprint.h"
#include "results/result.h"
#include "sweep/shard.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct merger {
    json_t *result;
    const char *first_path, *path;
    json_t *cells, *sources; /* by cell_key(): the cell, and the path of its file */
    json_t *plugins_run;     /* by name: the entry of each plugin that a cell has run */
};

static bool same_checksum(const json_t *a, const json_t *b) {
    return json_equal(json_object_get(a, "checksum"), json_object_get(b, "checksum"));
}

static bool take_build(const struct merger *merger, const json_t *input, struct error *error) {
    char *changes = NULL;
    fingerprint_add_changes(&changes, json_object_get(merger->result, "build"),
                            json_object_get(input, "build"));
    bool ok = !changes || error_set(error, "it comes from another build than %s: %s",
                                    merger->first_path, changes);
    free(changes);
    return ok;
}

/* A node that cannot load a plugin has a stand-in for it, so only plugins that ran are compared. */
static bool take_plugins(const struct merger *merger, const json_t *input, struct error *error) {
    json_t *own = json_object_get(input, "plugins"), *cell;
    json_t *all = json_ensure_object(merger->result, "plugins");
    size_t i;
    json_array_foreach (result_cells(input), i, cell) {
        const char *name = cell_variant(cell);
        json_t *plugin = json_object_get(own, name);
        const json_t *other = json_object_get(merger->plugins_run, name);
        if (!plugin || cell_is(cell, STATUS_SKIPPED))
            continue;
        if (other && !same_checksum(plugin, other))
            return error_set(error, "it ran another build of %s than the files before it", name);
        json_object_set(merger->plugins_run, name, plugin);
        json_object_set(all, name, plugin);
    }
    json_object_update_missing(all, own);
    return true;
}

static bool take_datasets(const struct merger *merger, const json_t *input, struct error *error) {
    json_t *all = json_ensure_object(merger->result, "datasets"), *own, *other;
    const char *key, *other_key;
    json_object_foreach (result_datasets(input), key, own) {
        const char *name = json_get_text(own, "name", key);
        json_object_foreach (all, other_key, other)
            if (!same_checksum(own, other) &&
                (strcmp(key, other_key) == 0 ||
                 (!json_object_get(result_datasets(input), other_key) &&
                  strcmp(name, json_get_text(other, "name", other_key)) == 0)))
                return error_set(error, "its dataset %s is not the one in the files before it",
                                 name);
    }
    json_object_update_missing(all, result_datasets(input));
    return true;
}

static bool take_shards(const struct merger *merger, const json_t *input, struct error *error) {
    json_t *own = json_object_get(input, "shards"), *index;
    if (!own)
        return true;
    double count = json_get_number(own, "count");
    if (!(count >= 1 && count <= SHARD_MOST) || !json_is_array(json_object_get(own, "held")))
        return error_set(error, "its `shards` are damaged");
    if (!json_object_get(merger->result, "shards"))
        json_object_set_new(merger->result, "shards", json_deep_copy(own));
    json_t *all = json_object_get(merger->result, "shards"), *held = json_object_get(all, "held");
    if (!json_equal(json_object_get(own, "sweep"), json_object_get(all, "sweep")))
        return error_set(error, "it is a shard of another sweep than the files before it; every "
                                "shard needs the same sweep file, keys and datasets");
    if (count != json_get_number(all, "count") ||
        !json_equal(json_object_get(own, "split"), json_object_get(all, "split")))
        return error_set(error, "it has another number of shards than the files before it, or "
                                "only one of them has --split");
    size_t i;
    json_array_foreach (json_object_get(own, "held"), i, index)
        if (!json_contains(held, index))
            json_array_append(held, index);
    return true;
}

/* An unfinished copy of a cell gives way to one that is further on. */
static size_t progress_of(const json_t *cell) {
    return cell_is(cell, STATUS_PENDING)   ? json_array_size(cell_samples(cell))
           : cell_is(cell, STATUS_SKIPPED) ? SIZE_MAX - 2
                                           : SIZE_MAX - !cell_profile(cell);
}

static bool are_two_measurements(const json_t *a, const json_t *b) {
    return progress_of(a) >= SIZE_MAX - 1 && progress_of(b) >= SIZE_MAX - 1 &&
           (!cell_is(a, cell_status(b)) ||
            (cell_samples(a) != cell_samples(b) && !json_equal(cell_samples(a), cell_samples(b))));
}

static bool take_cells(const struct merger *merger, const json_t *input, struct error *error) {
    json_t *index = result_index(input, error), *cell;
    const char *key;
    bool ok = index != NULL;
    json_object_foreach (index, key, cell) {
        const json_t *other = json_object_get(merger->cells, key);
        if (ok && other && are_two_measurements(cell, other)) {
            char *label = cell_label(cell, result_datasets(input));
            ok = error_set(error,
                           "%s has measured the cell '%s' too; `mlpbench report` and `mlpbench "
                           "compare` take such files as they are",
                           json_get_text(merger->sources, key, ""), label);
            free(label);
        }
        if (other && progress_of(other) >= progress_of(cell))
            continue;
        json_object_set(cell, "machine", result_machine(input, cell));
        json_object_set_nocheck(merger->cells, key, cell);
        json_object_set_new_nocheck(merger->sources, key, json_string_nocheck(merger->path));
    }
    json_decref(index);
    return ok;
}

static void take_time(json_t *result, const json_t *input, const char *name, bool keeps_later) {
    const char *own = json_get_text(input, name, NULL), *other = json_get_text(result, name, NULL);
    if (own && (!other || (strcmp(own, other) > 0) == keeps_later))
        json_object_set(result, name, json_object_get(input, name));
}

static bool take_file(struct merger *merger, struct error *error) {
    json_t *input = result_read(merger->path, error);
    if (!input)
        return false;
    if (!merger->result) {
        json_t *fresh = result_create();
        merger->result = json_copy(input);
        json_object_set(merger->result, "id", json_object_get(fresh, "id"));
        json_object_set_new(merger->result, "journal_entries", json_integer(0));
        json_object_del(merger->result, "nightly");
        json_decref(fresh);
    }
    bool ok = (take_build(merger, input, error) && take_datasets(merger, input, error) &&
               take_shards(merger, input, error) && take_plugins(merger, input, error) &&
               take_cells(merger, input, error)) ||
              error_set(error, "cannot merge %s: %s", merger->path, error->text);
    take_time(merger->result, input, "started", false);
    take_time(merger->result, input, "finished", true);
    json_decref(input);
    return ok;
}

/* One that was left behind on its node is no reason to refuse. */
static bool copy_timeline(json_t *cell, const char *source, const char *destination,
                          struct error *error) {
    const char *timeline = json_get_text(cell_profile(cell), "timeline", NULL);
    if (!timeline || strstr(timeline, "../"))
        return true;
    char *folder = result_path_beside(destination, "-timelines", "-timelines");
    char *from = text_format("%.*s%s", (int)(file_name_of(source) - source), source, timeline);
    char *to = text_format("%s/%s", folder, file_name_of(timeline));
    bool is_there = file_exists(from);
    bool ok = !is_there || (file_make_folders(folder, error) && file_copy(from, to, error));
    if (is_there)
        json_object_set_new(cell_profile(cell), "timeline",
                            json_from_text(to + (file_name_of(folder) - folder)));
    free(folder);
    free(from);
    free(to);
    return ok;
}

struct placed {
    json_t *cell;
    double position;
    size_t arrival;
};

static int by_position(const void *left, const void *right) {
    const struct placed *a = left, *b = right;
    return a->position != b->position ? (a->position > b->position) - (a->position < b->position)
                                      : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* The cells of shards go back into their sweep's order, and any others follow. */
static json_t *cells_in_order(json_t *by_key) {
    struct placed *all = memory_zeroed(json_object_size(by_key), sizeof *all);
    json_t *cells = json_array(), *cell;
    const char *key;
    size_t count = 0;
    json_object_foreach (by_key, key, cell) {
        all[count] =
            (struct placed){cell, fmin(json_get_number(cell, "position"), INFINITY), count};
        count++;
    }
    qsort(all, count, sizeof *all, by_position);
    for (size_t i = 0; i < count; i++)
        json_array_append(cells, all[i].cell);
    free(all);
    return cells;
}

static bool is_unfinished(const json_t *cell) {
    const char *profiles = json_get_text(json_object_get(cell, "controls"), "profile", "no");
    return cell_is(cell, STATUS_PENDING) ||
           (cell_is_timed(cell) && !cell_profile(cell) && strcmp(profiles, "yes") == 0);
}

/* Once it is complete, it is no longer a part of anything. */
static void settle_completeness(json_t *result) {
    char *missing = merge_missing_shards(result);
    bool is_complete = !missing;
    size_t i;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        is_complete &= !is_unfinished(cell);
    json_object_set_new(result, "complete", json_boolean(is_complete));
    json_object_del(result, is_complete ? "shards" : "finished");
    json_array_foreach (is_complete ? result_cells(result) : NULL, i, cell)
        json_object_del(cell, "position");
    free(missing);
}

json_t *merge_files(const char *const *paths, size_t count, const char *destination,
                    struct error *error) {
    struct merger merger = {.first_path = paths[0],
                            .cells = json_object(),
                            .sources = json_object(),
                            .plugins_run = json_object()};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        merger.path = paths[i];
        ok = take_file(&merger, error);
    }
    const char *key;
    json_t *cell;
    json_object_foreach (merger.cells, key, cell)
        ok = ok && copy_timeline(cell, json_get_text(merger.sources, key, ""), destination, error);
    if (ok) {
        json_object_del(merger.result, "cells"); /* so that they come last */
        json_object_set_new(merger.result, "cells", cells_in_order(merger.cells));
        settle_completeness(merger.result);
    } else {
        json_decref(merger.result);
    }
    json_decref(merger.cells);
    json_decref(merger.sources);
    json_decref(merger.plugins_run);
    return ok ? merger.result : NULL;
}

char *merge_missing_shards(const json_t *result) {
    const json_t *shards = json_object_get(result, "shards");
    size_t i, count = (size_t)fmin(SHARD_MOST, fmax(0, json_get_number(shards, "count")));
    bool *is_held = memory_zeroed(count, sizeof *is_held);
    json_t *index;
    json_array_foreach (json_object_get(shards, "held"), i, index)
        if (json_number_value(index) >= 0 && json_number_value(index) < (double)count)
            is_held[(size_t)json_number_value(index)] = true;
    char *missing = NULL;
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && !is_held[end];)
            end++;
        if (end > first)
            text_join(&missing, ", ", "%zu", first);
        if (end > first + 1)
            text_join(&missing, end > first + 2 ? " to " : ", ", "%zu", end - 1);
    }
    free(is_held);
    return missing;
}
