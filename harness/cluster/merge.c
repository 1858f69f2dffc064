#include "cluster/merge.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/shard.h"
#include "results/fingerprint.h"

#include <math.h>

/* A cell of the merged result, and the file that it is from. */
struct placed {
    const struct cell *cell;
    const char *path;
    double position;
    size_t arrival;
};

struct merger {
    json_t *result;
    const char *first_path, *path;
    struct placed *cells;
    size_t count;
    GHashTable *places;           /* numbers the cells' keys */
    const struct setting *builds; /* the checksum of each plugin that a cell has run */
};

static bool same_checksum(const json_t *a, const json_t *b) {
    return json_equal(json_object_get(a, "checksum"), json_object_get(b, "checksum"));
}

static bool take_build(const struct merger *merger, const json_t *input, struct error *error) {
    const char *changes = fingerprint_changes(json_object_get(merger->result, "build"),
                                              json_object_get(input, "build"));
    return !*changes ||
           error_set(error, "it comes from another build than %s: %s", merger->first_path, changes);
}

/* A node that cannot load a plugin has a stand-in for it, so only plugins that ran are compared. */
static bool take_plugins(struct merger *merger, const struct result *input, struct error *error) {
    json_t *all = json_ensure_object(merger->result, "plugins");
    FOR_EACH (cell, input->cells, input->count) {
        const char *name = cell->params.variant, *other = settings_get(merger->builds, name);
        if (cell->status == CELL_SKIPPED)
            continue;
        if (other && other != cell->build.checksum)
            return error_set(error, "it ran another build of %s than the files before it", name);
        merger->builds = settings_with(merger->builds, name, cell->build.checksum);
        json_object_set(all, name, result_plugin_entry(input->document, cell->record));
    }
    json_object_update_missing(all, json_object_get(input->document, "plugins"));
    return true;
}

static bool take_datasets(const struct merger *merger, json_t *datasets, struct error *error) {
    json_t *all = json_ensure_object(merger->result, "datasets"), *own, *other;
    const char *key, *other_key;
    json_object_foreach (datasets, key, own) {
        const char *name = json_get_text(own, "name", key);
        json_object_foreach (all, other_key, other)
            if (!same_checksum(own, other) &&
                (strcmp(key, other_key) == 0 ||
                 (!json_object_get(datasets, other_key) &&
                  strcmp(name, json_get_text(other, "name", other_key)) == 0)))
                return error_set(error, "its dataset %s is not the one in the files before it",
                                 name);
    }
    json_object_update_missing(all, datasets);
    return true;
}

static bool take_shards(const struct merger *merger, const json_t *own, struct error *error) {
    json_t *index;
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
static size_t progress_of(const struct cell *cell) {
    return cell->status == CELL_PENDING   ? cell->sample_count
           : cell->status == CELL_SKIPPED ? SIZE_MAX - 2
                                          : SIZE_MAX - !cell->profile.exists;
}

static bool are_two_measurements(const struct cell *a, const struct cell *b) {
    const json_t *samples = json_object_get(a->record, "samples");
    return progress_of(a) >= SIZE_MAX - 1 && progress_of(b) >= SIZE_MAX - 1 &&
           (a->status_name != b->status_name ||
            (a->sample_count + b->sample_count > 0 &&
             !json_equal(samples, json_object_get(b->record, "samples"))));
}

static bool take_cells(struct merger *merger, const struct result *input, struct error *error) {
    FOR_EACH (cell, input->cells, input->count) {
        size_t place = intern_number(merger->places, cell->key);
        struct placed own = {cell, merger->path,
                             fmin(json_get_number(cell->record, "position"), INFINITY), place};
        if (!merger->cells || place == merger->count)
            APPEND(merger->cells, merger->count) = own;
        struct placed *other = &merger->cells[place];
        if (are_two_measurements(cell, other->cell))
            return error_set(error,
                             "%s has measured the cell '%s' too; `mlpbench report` and `mlpbench "
                             "compare` take such files as they are",
                             other->path, cell->label);
        if (progress_of(cell) > progress_of(other->cell))
            *other = own;
    }
    return true;
}

static void take_time(json_t *result, const json_t *input, const char *name, bool keeps_later) {
    const char *own = json_get_text(input, name, NULL), *other = json_get_text(result, name, NULL);
    if (own && (!other || (strcmp(own, other) > 0) == keeps_later))
        json_object_set(result, name, json_object_get(input, name));
}

static bool take_file(struct merger *merger, const struct result *input, struct error *error) {
    if (!merger->result) {
        json_auto_t *fresh = result_new_document();
        merger->result = json_copy(input->document);
        json_object_set(merger->result, "id", json_object_get(fresh, "id"));
        json_object_set_new(merger->result, "journal_entries", json_integer(0));
        json_object_del(merger->result, "nightly");
        json_object_del(merger->result, "cells");
    }
    json_t *limits = json_object_get(input->document, "limits");
    if (limits)
        json_object_update_missing(json_ensure_object(merger->result, "limits"), limits);
    take_time(merger->result, input->document, "started", false);
    take_time(merger->result, input->document, "finished", true);
    return result_check_unique(input, merger->path, error) &&
           ((take_build(merger, input->document, error) &&
             take_datasets(merger, json_object_get(input->document, "datasets"), error) &&
             take_shards(merger, input->shards, error) && take_plugins(merger, input, error) &&
             take_cells(merger, input, error)) ||
            error_set(error, "cannot merge %s: %s", merger->path, error->text));
}

/* One that was left behind on its node is no reason to refuse. */
static bool copy_timeline(const struct cell *cell, const char *source, const char *destination,
                          struct error *error) {
    const char *timeline = cell->profile.timeline;
    if (!timeline || strstr(timeline, "../"))
        return true;
    g_autofree char *folder = result_path_beside(destination, "-timelines", "-timelines");
    g_autofree char *from =
        g_strdup_printf("%.*s%s", (int)(file_name_of(source) - source), source, timeline);
    const char *to = intern_join(folder, "/", file_name_of(timeline));
    if (!g_file_test(from, G_FILE_TEST_EXISTS))
        return true;
    json_object_set_new(json_object_get(cell->record, "profile"), "timeline",
                        json_from_text(to + (file_name_of(folder) - folder)));
    return file_make_folders(folder, error) && file_copy(from, to, error);
}

/* The cells of shards go back into their sweep's order, and any others follow. */
static int by_position(const void *left, const void *right) {
    const struct placed *a = left, *b = right;
    ORDER_BY(a->position, b->position);
    ORDER_BY(a->arrival, b->arrival);
    return 0;
}

/* Once it is complete, it is no longer a part of anything. */
static bool finish(struct merger *merger, const char *destination, struct error *error) {
    bool is_complete = !*merge_missing_shards(json_object_get(merger->result, "shards"));
    json_t *records = json_ensure_array(merger->result, "cells");
    if (merger->cells)
        qsort(merger->cells, merger->count, sizeof *merger->cells, by_position);
    FOR_EACH (each, merger->cells, merger->count)
        is_complete &= cell_is_finished(each->cell);
    json_object_set_new(merger->result, "complete", json_boolean(is_complete));
    json_object_del(merger->result, is_complete ? "shards" : "finished");
    FOR_EACH (each, merger->cells, merger->count) {
        json_array_append(records, each->cell->record);
        json_object_set(each->cell->record, "machine", (json_t *)each->cell->machine);
        if (is_complete)
            json_object_del(each->cell->record, "position");
        if (!copy_timeline(each->cell, each->path, destination, error))
            return false;
    }
    return true;
}

struct result *merge_files(const char *const *paths, size_t count, const char *destination,
                           struct error *error) {
    g_autoptr(GHashTable) places = intern_table();
    AUTO(result_free) struct result *inputs = NULL;
    struct merger merger = {.first_path = paths[0], .places = places};
    bool ok = true;
    for (struct result **next = &inputs; ok && count-- > 0; next = ok ? &(*next)->next : NULL) {
        merger.path = *paths++;
        ok = result_append(next, merger.path, error) && take_file(&merger, *next, error);
    }
    json_auto_t *document = merger.result;
    ok = ok && finish(&merger, destination, error);
    free(merger.cells);
    return ok ? result_parse(json_incref(document)) : NULL;
}

const char *merge_missing_shards(const json_t *shards) {
    size_t i, count = (size_t)fmin(SHARD_MOST, fmax(0, json_get_number(shards, "count")));
    g_autofree bool *is_held = memory_zeroed(count, sizeof *is_held);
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
    return missing ? intern_take(missing) : "";
}
