#include "prediction/forecast.h"

#include "base/memory.h"
#include "base/text.h"
#include "prediction/family.h"
#include "results/cell.h"
#include "results/result.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_RECENT_BYTES = 16 << 20 };

struct recent {
    char *path;
    struct stat status;
};

static int is_result_name(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, ".json") == 0;
}

static int compare_newest_first(const void *left, const void *right) {
    const struct recent *a = left, *b = right;
    return (a->status.st_mtime < b->status.st_mtime) - (a->status.st_mtime > b->status.st_mtime);
}

json_t *forecast_read_recent(const char *folder) {
    struct dirent **entries = NULL;
    int found = scandir(folder, &entries, is_result_name, NULL);
    size_t count = found > 0 ? (size_t)found : 0;
    struct recent *files = memory_zeroed(count, sizeof *files);
    for (size_t i = 0; i < count; i++) {
        files[i].path = text_format("%s/%s", folder, entries[i]->d_name);
        stat(files[i].path, &files[i].status);
        free(entries[i]);
    }
    free(entries);
    qsort(files, count, sizeof *files, compare_newest_first);
    json_t *results = json_array();
    off_t room = MOST_RECENT_BYTES;
    for (size_t i = 0; i < count; i++) {
        struct error unused;
        if (S_ISREG(files[i].status.st_mode) && files[i].status.st_size <= room) {
            room -= files[i].status.st_size;
            json_array_append_new(results, result_read(files[i].path, &unused));
        }
        free(files[i].path);
    }
    free(files);
    return results;
}

/* With the cells that are still being sampled taken as timed. A new reference. */
static json_t *as_far_as_it_goes(const json_t *result) {
    json_t *copy = json_copy((json_t *)result), *cells = json_array(), *cell;
    size_t i;
    json_array_foreach (result_cells(result), i, cell) {
        if (json_array_size(cell_samples(cell)) == 0)
            continue;
        json_t *timed = json_copy(cell);
        if (cell_is(cell, STATUS_PENDING))
            json_object_set_new(timed, "status", json_string(STATUS_OK));
        json_array_append_new(cells, timed);
    }
    json_object_set_new(copy, "cells", cells);
    return copy;
}

/* The largest family of each variant on the result's machine: its name -> its place. */
static json_t *find_stand_ins(const struct families *families, const json_t *result) {
    json_t *places = json_object();
    char *here = result_machine_name(result, NULL);
    for (size_t i = 0; i < families->count; i++) {
        const struct family *family = &families->items[i];
        const json_t *known = json_object_get(places, cell_variant(family->cell));
        char *machine = result_machine_name(family->result, family->cell);
        if (strcmp(machine, here) == 0 &&
            (!known || families->items[json_integer_value(known)].count < family->count))
            json_object_set_new(places, cell_variant(family->cell), json_integer((json_int_t)i));
        free(machine);
    }
    free(here);
    return places;
}

static double sample_seconds(const struct family *family, struct model_fit **fit,
                             const double at[COST_AXES]) {
    const struct cost_point *measured = family_point_at(family, at);
    if (!measured && !*fit) {
        *fit = memory_zeroed(1, sizeof **fit);
        model_fit(*fit, family->setting, family->points, family->count);
    }
    return fmax(0, family->overhead_s) +
           (measured ? measured->seconds : model_fit_seconds(*fit, at));
}

double *forecast_samples(const json_t *result, const json_t *earlier) {
    json_t *results = json_array(), *cell;
    json_array_extend(results, (json_t *)earlier);
    json_array_append_new(results, as_far_as_it_goes(result));
    struct families families = family_gather(results);
    struct model_fit **fits = memory_zeroed(families.count, sizeof(struct model_fit *));
    json_t *stand_ins = find_stand_ins(&families, result);
    double *seconds = memory_zeroed(json_array_size(result_cells(result)), sizeof *seconds);
    size_t i;
    json_array_foreach (result_cells(result), i, cell) {
        double at[COST_AXES];
        bool is_pending = cell_is(cell, STATUS_PENDING);
        seconds[i] = is_pending ? cell_summary(cell, "wall_s").median : NAN;
        const json_t *stand_in = json_object_get(stand_ins, cell_variant(cell));
        if (!is_pending || !isnan(seconds[i]) || !stand_in || !family_place_of(cell, at))
            continue;
        const struct family *family = family_find(&families, result, cell);
        family = family ? family : &families.items[json_integer_value(stand_in)];
        seconds[i] = sample_seconds(family, &fits[family - families.items], at);
    }
    for (i = 0; i < families.count; i++)
        free(fits[i]);
    free(fits);
    json_decref(stand_ins);
    family_free_all(&families);
    json_decref(results);
    return seconds;
}
