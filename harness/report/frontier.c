#include "report/frontier.h"

#include "base/memory.h"
#include "report/notes.h"
#include "report/trials.h"

#include <math.h>
#include <stdlib.h>

/* Rounding alone moves the accuracy this much, so a smaller gain makes no new point. */
#define LEAST_GAIN 0.001

struct point {
    const struct trial *trial;
    size_t number; /* on its problem's frontier, from 1; 0 if it is behind it */
};

static int compare_points(const void *left, const void *right) {
    const struct trial *a = ((const struct point *)left)->trial;
    const struct trial *b = ((const struct point *)right)->trial;
    ORDER_BY(a->problem, b->problem);
    ORDER_BY(a->train_s.mean, b->train_s.mean);
    ORDER_BY(b->accuracy.mean, a->accuracy.mean);
    ORDER_BY(a, b);
    return 0;
}

static bool has_a_point(const struct trial *trial) {
    return trial->diverged_count == 0 && isnormal(trial->train_s.mean) &&
           trial->accuracy.mean >= 0 && trial->accuracy.mean <= 1;
}

/* By problem and time. Release with free(). */
static struct point *find_points(const struct trials *trials, size_t *count) {
    struct point *points = memory_zeroed(trials->count, sizeof *points);
    size_t *rivals = memory_zeroed(trials->count, sizeof *rivals);
    *count = 0;
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        rivals[trial->problem] += has_a_point(trial);
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        if (has_a_point(trial) && rivals[trial->problem] > 1)
            points[(*count)++].trial = trial;
    free(rivals);
    qsort(points, *count, sizeof *points, compare_points);
    for (struct point *point = points, *best = NULL; point < points + *count; point++) {
        bool is_first = !best || best->trial->problem != point->trial->problem;
        if (is_first || point->trial->accuracy.mean > best->trial->accuracy.mean + LEAST_GAIN) {
            point->number = is_first ? 1 : best->number + 1;
            best = point;
        }
    }
    return points;
}

struct table frontier_table(const struct view *view) {
    struct table table = table_create("The frontier of time and accuracy");
    struct trials trials = trials_create(view);
    size_t count;
    struct point *points = find_points(&trials, &count);
    trials_add_name_columns(&table);
    table_add_columns(&table, ">Epochs|" TRIALS_MEASURE_COLUMNS "|>Point");
    for (const struct point *point = points; point < points + count; point++) {
        if (point->number == 0)
            continue;
        trials_add_named_row(&table, view, point->trial, false, point->number == 1);
        trials_add_epochs(&table, point->trial);
        trials_add_measures(&table, point->trial);
        table_add_text(&table, "%zu", point->number);
    }
    free(points);
    trials_free(&trials);
    table_drop_empty_columns(&table);
    table_add_note(
        &table,
        "Each row is the fastest of all the cells that are as accurate, at any "
        "batch size, rate and number of epochs. Gains of up to %.1f points are left out.",
        100 * LEAST_GAIN);
    trials_add_notes(&table, view);
    return table;
}

bool frontier_write_figure_data(const struct view *view, FILE *file) {
    struct trials trials = trials_create(view);
    size_t count;
    struct point *points = find_points(&trials, &count);
    char *problem = count ? notes_problem_name(points->trial->first) : NULL;
    notes_write_caption_with(count ? points->trial->first : NULL, problem, file);
    fputs("# train (s)\taccuracy (%)\tnumber on the frontier, or 0\n", file);
    for (size_t i = 0; i < count && points[i].trial->problem == points->trial->problem; i++) {
        const struct trial *trial = points[i].trial;
        fprintf(file, "%g\t%g\t%zu\n", trial->train_s.mean, 100 * trial->accuracy.mean,
                points[i].number);
    }
    free(problem);
    free(points);
    trials_free(&trials);
    return count > 0;
}
