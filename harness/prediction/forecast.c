#include "prediction/forecast.h"

#include "prediction/family.h"

#include <math.h>
#include <sys/stat.h>

enum { MOST_RECENT_BYTES = 16 << 20 };

struct recent {
    const char *path;
    struct stat status;
};

static int compare_newest_first(const void *left, const void *right) {
    const struct recent *a = left, *b = right;
    return (a->status.st_mtime < b->status.st_mtime) - (a->status.st_mtime > b->status.st_mtime);
}

struct result *forecast_read_recent(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autofree struct recent *files = NULL;
    size_t count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        struct recent file = {.path = intern_join(folder, "/", name)};
        if (g_str_has_suffix(name, ".json") && stat(file.path, &file.status) == 0 &&
            S_ISREG(file.status.st_mode))
            APPEND(files, count) = file;
    }
    if (files)
        qsort(files, count, sizeof *files, compare_newest_first);
    struct result *results = NULL;
    struct error unused;
    off_t room = MOST_RECENT_BYTES;
    FOR_EACH (file, files, count) {
        if (file->status.st_size <= room) {
            room -= file->status.st_size;
            result_append(&results, file->path, &unused);
        }
    }
    return results;
}

/* Its own, or else its variant's largest on its machine. */
static const struct family *nearest_family(const struct families *families,
                                           const struct cell *cell) {
    const struct family *own = family_find(families, cell), *largest = NULL;
    FOR_EACH (family, own ? NULL : families->items, families->count)
        if (family->cell->params.variant == cell->params.variant &&
            family->cell->machine_name == cell->machine_name &&
            (!largest || largest->count < family->count))
            largest = family;
    return own ? own : largest;
}

static double sample_seconds(const struct family *family, struct model_fit **fit,
                             struct cost_point place) {
    const struct cost_point *measured = family_point_at(family, place);
    if (!measured && !*fit) {
        *fit = memory_zeroed(1, sizeof **fit);
        model_fit(*fit, family->setting, family->points, family->count);
    }
    return fmax(0, family->overhead_s) +
           (measured ? measured->seconds : model_fit_seconds(*fit, place.at));
}

static bool is_to_run(const struct cell *cell) {
    return cell->status == CELL_PENDING && cell->params.train_samples > 0;
}

/* Each cell that has no time yet gets that of its newest copy from its machine. */
static void fill_from_earlier(double *seconds, const struct result *result,
                              const struct result *earlier) {
    size_t count;
    g_autofree const struct cell **copies = result_newest_cells(earlier, cell_is_timed, &count);
    FOR_EACH (copy, copies, count) {
        const struct cell *cell = result_find(result, (*copy)->key);
        if (cell && is_to_run(cell) && isnan(seconds[cell - result->cells]) &&
            cell->machine_name == (*copy)->machine_name && cell_is_timed(*copy))
            seconds[cell - result->cells] = cell_median(*copy, MEASURE_WALL_S);
    }
}

double *forecast_samples(const struct result *result, struct result *earlier) {
    struct result all = *result;
    all.next = earlier;
    AUTO(family_free_all) struct families families = family_gather(&all, true);
    g_autofree struct model_fit **fits = memory_zeroed(families.count, sizeof(struct model_fit *));
    double *seconds = memory_zeroed(result->count, sizeof *seconds);
    for (size_t i = 0; i < result->count; i++) {
        const struct cell *cell = &result->cells[i];
        seconds[i] = is_to_run(cell) ? cell_median(cell, MEASURE_WALL_S) : NAN;
        bool is_modelled = is_to_run(cell) && isnan(seconds[i]) &&
                           cell->params.task == TASK_TRAIN && !params_are_together(&cell->params);
        const struct family *family = is_modelled ? nearest_family(&families, cell) : NULL;
        if (family)
            seconds[i] = sample_seconds(family, &fits[family - families.items],
                                        family_place_of(&cell->params));
    }
    fill_from_earlier(seconds, result, earlier);
    FOR_EACH (fit, fits, families.count)
        free(*fit);
    return seconds;
}
